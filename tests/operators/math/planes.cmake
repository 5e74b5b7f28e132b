functor_test(interpolation)
functor_test(pooling)
