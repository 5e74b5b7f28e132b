op_library(im2col_op OPS unfold im2sequence DEPS im2col)
op_library(sequence_padding_op OPS sequence_pad sequence_unpad DEPS sequence_padding)
