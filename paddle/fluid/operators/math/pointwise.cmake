math_library(cast)
math_library(elementwise SIMD detail/elementwise_cpu.cc jit/elementwise_kernels.cc
             DEPS axis_sum where)
math_library(reduce DEPS elementwise)
math_library(unary SIMD jit/unary_kernels.cc)
math_library(where DEPS axis_sum)
