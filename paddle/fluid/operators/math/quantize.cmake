math_library(quantize)
cc_library(scaled_table SRCS jit/scaled_table_kernels.cc DEPS jit_kernel_helper tensor
           PRIVATE_DEPS scull_simd)
foreach(reader bert_encoder_functor embedding sequence_pooling)
  target_link_libraries(${reader} PRIVATE scaled_table)
endforeach()
