math_library(batch_norm SIMD jit/batch_norm_kernels.cc DEPS axis_sum)
math_library(layer_norm SIMD jit/layer_norm_kernels.cc DEPS axis_sum)
math_library(bert_encoder_functor SIMD jit/attention_kernels.cc DEPS cpu_vec layer_norm)
math_library(matrix_inverse SIMD jit/matrix_inverse_kernels.cc DEPS blas gemm)
