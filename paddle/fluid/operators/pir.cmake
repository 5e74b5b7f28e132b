op_library(if_op OPS if else)
