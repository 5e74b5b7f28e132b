functor_test(blas)
nv_test(gpu_product_test SRCS gpu_product_test.cc DEPS gemm dynload)
