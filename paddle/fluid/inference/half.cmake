target_sources(inference PRIVATE half_precision.cc half_rules.cc prepare.cc)
if(SCULL_WITH_GPU)
  target_sources(inference PRIVATE replayer.cc)
endif()
