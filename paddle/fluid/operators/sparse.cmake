op_library(sum_op OPS sum fill_zeros_like merge_selected_rows unpack_selected_rows
           DEPS elementwise math_function selected_rows_functor)
op_library(unary_op OPS relu sigmoid tanh log logical_not DEPS activation_functions elementwise)
op_library(reduce_op OPS reduce_sum reduce_mean mean DEPS reduce)
op_library(fill_constant_op OPS fill_constant increment is_empty DEPS elementwise math_function)
op_library(reshape_op OPS reshape reshape2)
