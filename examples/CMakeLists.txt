cc_binary(segment SRCS segment.cc DEPS scull::inference)
