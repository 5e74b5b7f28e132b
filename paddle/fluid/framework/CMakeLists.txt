cc_library(tensor
           SRCS argument_check.cc data_type.cc limits.cc lod.cc shape.cc tensor.cc
           DEPS device_context)
cc_library(graph SRCS attributes.cc graph.cc DEPS tensor)
cc_library(registry SRCS frame.cc operator.cc registry.cc routine.cc tensor_array.cc work_meter.cc
           DEPS graph profiler)
cc_library(executor SRCS plan.cc executor.cc DEPS registry)
cc_library(backward SRCS backward.cc DEPS registry)
