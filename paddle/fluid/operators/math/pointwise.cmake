math_library(elementwise SIMD jit/elementwise_kernels.cc DEPS axis_sum)
math_library(reduce DEPS elementwise)
