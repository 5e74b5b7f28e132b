cc_library(convolution_geometry SRCS detail/convolution_geometry.cc DEPS im2col_geometry transpose)
math_library(convolution DEPS convolution_geometry gemm math_function vol2col)
target_sources(convolution PRIVATE detail/convolution_backward.cc detail/convolution_forward.cc)
math_library(depthwise_conv SIMD jit/depthwise_conv_kernels.cc
             DEPS activation_functions convolution_geometry im2col math_function)
target_sources(depthwise_conv PRIVATE detail/depthwise_planes.cc detail/depthwise_terms.cc)
math_library(vol2col DEPS im2col)
