op_library(lookup_layer_norm_op DEPS bert_encoder_functor cast strided_copy)
op_library(positions_op OPS range cumsum tril_triu DEPS positions)
op_library(tile_op OPS tile expand expand_as expand_as_v2 DEPS reduce strided_copy)
