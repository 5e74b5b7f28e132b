functor_test(cast)
functor_test(prelu)
functor_test(unary)
functor_test(where)
