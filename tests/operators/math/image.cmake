cc_test(cpu_vec_test SRCS cpu_vec_test.cc DEPS cpu_vec)
functor_test(sequence2batch)
functor_test(sequence_padding)
functor_test(im2col)
