math_library(blas DEPS dynload)
target_sources(blas PRIVATE detail/blas_cpu.cc detail/broadcast_product.cc)
