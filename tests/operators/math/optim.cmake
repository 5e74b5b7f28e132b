functor_test(global_norm)
functor_test(optimizer)
functor_test(batch_norm_training)
functor_test(dropout)
