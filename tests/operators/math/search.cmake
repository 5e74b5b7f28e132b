functor_test(crf_decoding)
functor_test(softmax)
