op_library(concat_op DEPS concat_and_split)
op_library(elementwise_op OPS elementwise_add less_than logical_and DEPS elementwise)
op_library(lookup_table_op OPS lookup_table lookup_table_v2 DEPS embedding selected_rows_functor)
op_library(scale_op DEPS elementwise)
