functor_benchmark(cast)
functor_benchmark(unary)
functor_benchmark(where)
