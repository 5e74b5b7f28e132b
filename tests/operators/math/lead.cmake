cc_test(conv_chain_test SRCS conv_chain_test.cc DEPS conv_chain)
