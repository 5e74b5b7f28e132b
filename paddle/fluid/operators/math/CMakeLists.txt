add_library(scull_simd INTERFACE)
target_link_libraries(scull_simd INTERFACE hwy::hwy)

math_library(jit_kernel_helper)
math_library(activation_functions SIMD jit/activation_kernels.cc)
cc_library(batch_schedule SRCS detail/batch_schedule.cc detail/sequence_bands.cc DEPS tensor)
math_library(gemm SIMD jit/gemm_kernels.cc)
target_sources(gemm PRIVATE detail/packed_weight.cc)

file(GLOB parts CONFIGURE_DEPENDS *.cmake)
foreach(part IN LISTS parts)
  include(${part})
endforeach()
