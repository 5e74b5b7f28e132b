functor_test(gather)
