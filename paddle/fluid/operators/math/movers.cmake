math_library(axis_sum SIMD jit/sum_kernels.cc)
math_library(concat_and_split)
math_library(elementwise SIMD jit/elementwise_kernels.cc DEPS axis_sum)
math_library(embedding DEPS axis_sum)
