math_library(gru_compute SIMD jit/gru_kernels.cc
             DEPS activation_functions batch_schedule gemm math_function)
target_sources(gru_compute PRIVATE detail/gru_forward.cc detail/gru_backward.cc)
math_library(lstm_compute SIMD jit/lstm_kernels.cc
             DEPS activation_functions batch_schedule gemm math_function)
target_sources(lstm_compute PRIVATE detail/lstm_forward.cc detail/lstm_backward.cc)
