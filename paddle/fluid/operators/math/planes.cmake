math_library(interpolation SIMD jit/interpolation_kernels.cc)
target_sources(interpolation PRIVATE detail/interpolation_cpu.cc)
math_library(pooling SIMD jit/pooling_kernels.cc DEPS axis_sum)
target_sources(pooling PRIVATE detail/pooling_cpu.cc detail/pooling_backward_cpu.cc)
