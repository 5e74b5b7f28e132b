target_sources(_core PRIVATE graph.cc)
target_link_libraries(_core PRIVATE graph_builder)
