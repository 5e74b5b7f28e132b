math_library(gru_compute SIMD jit/gru_kernels.cc
             DEPS activation_functions batch_schedule gemm math_function)
target_sources(gru_compute PRIVATE detail/gru_forward.cc detail/gru_backward.cc)
math_library(lstm_compute SIMD jit/lstm_kernels.cc
             DEPS activation_functions batch_schedule gemm math_function)
target_sources(lstm_compute PRIVATE detail/lstm_forward.cc detail/lstm_backward.cc)
math_library(lstm_unit DEPS gemm lstm_compute)
math_library(rnn SIMD jit/rnn_kernels.cc
             DEPS batch_schedule gemm lstm_compute math_function sequence_padding)
target_sources(rnn PRIVATE detail/rnn_cells_cpu.cc detail/rnn_grad.cc detail/rnn_stack.cc)
