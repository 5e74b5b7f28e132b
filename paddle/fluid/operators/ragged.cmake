op_library(gather_op DEPS gather)
