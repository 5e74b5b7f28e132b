functor_test(matrix_bit_code hierarchical_sigmoid)
functor_test(nce)
functor_test(sample_prob sample_logits)
cc_test(sampler_test SRCS sampler_test.cc DEPS sampler)
functor_test(tree2col tree_conv)

# The test of beam_search_decode runs whole searches.
target_link_libraries(beam_search_decode_test PRIVATE beam_search)
if(SCULL_WITH_GPU)
  target_link_libraries(beam_search_decode_gpu_test_objects PUBLIC beam_search)
endif()
