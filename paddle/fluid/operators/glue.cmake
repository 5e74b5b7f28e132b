op_library(assign_value_op OPS assign_value shape memcpy_h2d)
op_library(concat_op OPS concat split DEPS concat_and_split)
op_library(dropout_op DEPS elementwise)
op_library(fill_constant_op DEPS elementwise math_function
           OPS fill_constant fill_constant_batch_size_like fill_any_like increment is_empty)
op_library(gather_op DEPS gather)
op_library(matmul_op OPS matmul matmul_v2 DEPS blas)
op_library(mul_op OPS mul fc DEPS fc)
op_library(reshape_op OPS reshape reshape2 squeeze squeeze2 unsqueeze unsqueeze2 flatten flatten2
                          flatten_contiguous_range assign)
op_library(slice_op OPS slice expand_v2 DEPS reduce strided_copy)
op_library(stack_op OPS stack unstack unbind DEPS concat_and_split)
op_library(transpose_op OPS transpose transpose2 DEPS transpose)
