functor_benchmark(quantize)
