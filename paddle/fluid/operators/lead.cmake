op_library(conv_chain_op DEPS conv_chain)
