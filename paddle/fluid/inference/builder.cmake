cc_library(graph_builder SRCS graph_builder.cc initializer.cc layers.cc probe_types.cc
           DEPS inference graph
           PRIVATE_DEPS builtin_operators executor model_reader model_saver optimize)
