math_library(global_norm SIMD jit/global_norm_kernels.cc DEPS math_function row_groups)
math_library(optimizer SIMD jit/optimizer_kernels.cc DEPS global_norm)
target_sources(optimizer PRIVATE detail/optimizer_cpu.cc detail/optimizer_options.cc)
