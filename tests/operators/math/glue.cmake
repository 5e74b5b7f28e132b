functor_test(strided_copy)
