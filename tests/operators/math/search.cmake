functor_test(crf_decoding)
functor_test(softmax)
functor_test(beam_search)
