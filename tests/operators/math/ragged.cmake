functor_test(gather)
functor_test(sequence_rows)
