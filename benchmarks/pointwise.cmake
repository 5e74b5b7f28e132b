functor_benchmark(cast)
functor_benchmark(prelu)
functor_benchmark(unary)
functor_benchmark(where)
