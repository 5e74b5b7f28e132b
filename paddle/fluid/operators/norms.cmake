op_library(batch_norm_op DEPS batch_norm)
op_library(layer_norm_op OPS layer_norm skip_layernorm DEPS layer_norm)
