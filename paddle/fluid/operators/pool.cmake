op_library(sequence_pool_op OPS sequence_pool lookup_pool DEPS sequence_pooling)
op_library(segment_pool_op DEPS segment_pooling)
op_library(sequence_conv_op DEPS sequence_conv)
