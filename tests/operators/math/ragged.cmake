functor_test(gather)
functor_test(sequence_rows)
functor_test(top_k)
functor_test(gather_tree)
