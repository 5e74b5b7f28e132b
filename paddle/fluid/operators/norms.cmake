op_library(batch_norm_op DEPS batch_norm)
op_library(layer_norm_op OPS layer_norm skip_layernorm DEPS layer_norm)
op_library(bert_encoder_op OPS fused_embedding_eltwise_layernorm multihead_matmul
           DEPS bert_encoder_functor fc)
op_library(inverse_op DEPS matrix_inverse)
