functor_benchmark(gather)
functor_benchmark(sequence_rows)
functor_benchmark(top_k)
functor_benchmark(gather_tree)
