functor_test(selected_rows_functor)
functor_test(reduce)
