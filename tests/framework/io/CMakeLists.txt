cc_library(model_writer SRCS model_writer.cc files.cc DEPS tensor)
