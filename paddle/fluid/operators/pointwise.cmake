op_library(elementwise_op OPS elementwise_add less_than logical_and DEPS elementwise)
op_library(unary_op OPS relu sigmoid tanh log logical_not DEPS activation_functions elementwise)
op_library(reduce_op OPS reduce_sum reduce_mean mean DEPS reduce)
op_library(scale_op DEPS elementwise)
