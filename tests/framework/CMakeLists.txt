cc_test(tensor_test SRCS tensor_test.cc DEPS tensor)
cc_test(executor_test SRCS executor_test.cc DEPS executor)
cc_test(generator_test SRCS generator_test.cc DEPS tensor)
nv_test(generator_gpu_test SRCS generator_gpu_test.cu DEPS tensor)
