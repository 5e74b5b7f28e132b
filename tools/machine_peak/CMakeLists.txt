cc_library(machine_peak SRCS machine_peak.cc fma_kernels.cc
           DEPS tensor jit_kernel_helper PRIVATE_DEPS scull_simd)
