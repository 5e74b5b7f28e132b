target_sources(model_test PRIVATE limits_test.cc)
target_link_libraries(model_test PRIVATE pir_writer)
