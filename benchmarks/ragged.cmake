functor_benchmark(gather)
