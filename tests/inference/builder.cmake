cc_test(graph_builder_test SRCS graph_builder_test.cc DEPS graph_builder tagger)
