cc_test(tensor_test SRCS tensor_test.cc DEPS tensor)
cc_test(executor_test SRCS executor_test.cc DEPS executor)
