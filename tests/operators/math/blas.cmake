functor_test(blas)
