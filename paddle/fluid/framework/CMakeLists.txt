cc_library(tensor SRCS data_type.cc shape.cc lod.cc tensor.cc argument_check.cc DEPS device_context)
cc_library(graph SRCS attributes.cc graph.cc DEPS tensor)
cc_library(registry SRCS operator.cc registry.cc DEPS graph)
cc_library(executor SRCS plan.cc executor.cc DEPS registry profiler)
