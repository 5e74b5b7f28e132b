functor_test(global_norm)
functor_test(optimizer)
