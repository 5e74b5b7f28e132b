math_library(gather DEPS embedding transpose)
