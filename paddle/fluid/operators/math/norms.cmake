math_library(batch_norm SIMD jit/batch_norm_kernels.cc DEPS axis_sum)
math_library(layer_norm SIMD jit/layer_norm_kernels.cc DEPS axis_sum)
