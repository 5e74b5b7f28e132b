functor_benchmark(blas)
