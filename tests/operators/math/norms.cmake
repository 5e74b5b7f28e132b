functor_test(batch_norm)
functor_test(layer_norm)
