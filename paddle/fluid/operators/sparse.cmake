op_library(unary_op OPS relu sigmoid tanh log logical_not DEPS activation_functions elementwise)
