math_library(lstm_compute SIMD jit/lstm_kernels.cc
             DEPS activation_functions batch_schedule gemm math_function)
target_sources(lstm_compute PRIVATE detail/lstm_forward.cc detail/lstm_backward.cc)
