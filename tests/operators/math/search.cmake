functor_test(crf_decoding)
