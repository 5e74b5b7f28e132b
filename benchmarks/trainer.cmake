functor_benchmark(training)
