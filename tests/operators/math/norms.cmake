functor_test(batch_norm)
functor_test(layer_norm)
functor_test(bert_encoder_functor)
functor_test(matrix_inverse)
