op_library(gather_op DEPS gather)
op_library(lod_reset_op)
op_library(sequence_rows_op DEPS sequence_rows
           OPS sequence_expand sequence_expand_as sequence_concat sequence_reverse sequence_mask)
op_library(top_k_op DEPS top_k)
op_library(gather_tree_op DEPS gather_tree)
op_library(sequence_softmax_op DEPS sequence_softmax)
