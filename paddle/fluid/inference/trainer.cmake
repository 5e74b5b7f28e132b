target_sources(inference PRIVATE signature.cc)
