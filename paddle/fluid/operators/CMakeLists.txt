add_subdirectory(math)

op_library(add_layer_norm_op DEPS elementwise layer_norm)
op_library(assign_value_op OPS assign_value shape memcpy_h2d)
op_library(batch_norm_op DEPS batch_norm batch_norm_training)
op_library(beam_search_op DEPS beam_search)
op_library(bert_encoder_op OPS fused_embedding_eltwise_layernorm multihead_matmul
           DEPS bert_encoder_functor fc)
op_library(cast_op DEPS cast)
op_library(concat_op OPS concat split DEPS concat_and_split)
op_library(conv_chain_op DEPS conv_chain)
op_library(conv_op
           OPS conv2d conv3d depthwise_conv2d conv2d_transpose conv3d_transpose
               depthwise_conv2d_transpose
           DEPS convolution depthwise_conv)
op_library(cos_sim_op DEPS cos_sim_functor)
op_library(crf_decoding_op DEPS crf_decoding)
op_library(cross_entropy_op OPS cross_entropy cross_entropy2 softmax_with_cross_entropy
           DEPS cross_entropy softmax)
op_library(ctc_op OPS warpctc ctc_align DEPS ctc_align ctc_loss)
op_library(dequantize_op OPS scull_dequantize DEPS quantized_parameter)
op_library(dropout_op DEPS dropout elementwise)
op_library(elementwise_op
           OPS elementwise_add elementwise_sub elementwise_mul elementwise_div elementwise_max
               elementwise_min elementwise_pow elementwise_floordiv elementwise_mod equal not_equal
               less_than less_equal greater_than greater_equal logical_and logical_or logical_xor
               logical_not
           DEPS cast elementwise)
op_library(fill_constant_op DEPS elementwise math_function
           OPS fill_constant fill_constant_batch_size_like fill_any_like increment is_empty)
op_library(gather_op DEPS gather)
op_library(gather_tree_op DEPS gather_tree)
op_library(gru_op OPS gru gru_unit fusion_gru bidirectional_gru DEPS fc gru_compute)
op_library(hierarchical_sigmoid_op DEPS hierarchical_sigmoid)
op_library(if_op)
op_library(im2col_op OPS unfold im2sequence DEPS im2col)
op_library(interpolate_op OPS nearest_interp nearest_interp_v2 bilinear_interp bilinear_interp_v2
           DEPS interpolation)
op_library(inverse_op DEPS matrix_inverse)
op_library(layer_norm_op OPS layer_norm skip_layernorm DEPS layer_norm)
op_library(linear_chain_crf_op DEPS linear_chain_crf)
op_library(lod_reset_op)
op_library(lookup_layer_norm_op DEPS bert_encoder_functor cast strided_copy)
op_library(lookup_table_op OPS lookup_table lookup_table_v2 DEPS embedding selected_rows_functor)
op_library(lstm_op OPS lstm lstmp fusion_lstm lstm_unit DEPS fc lstm_compute lstm_unit)
op_library(matmul_op OPS matmul matmul_v2 DEPS blas)
op_library(maxout_op DEPS maxouting)
op_library(mul_op OPS mul fc fc_softmax DEPS fc fc_softmax softmax)
op_library(nce_op DEPS nce)
op_library(pad_op OPS pad pad2d pad3d DEPS padding)
op_library(pool_op OPS pool2d pool3d max_pool2d_with_index max_pool3d_with_index DEPS pooling)
op_library(positions_op OPS range cumsum tril_triu DEPS positions)
op_library(prelu_op DEPS prelu)
op_library(reduce_op
           OPS reduce_sum reduce_mean reduce_prod reduce_max reduce_min mean arg_max arg_min
           DEPS cast reduce)
op_library(reshape_op
           OPS reshape reshape2 squeeze squeeze2 unsqueeze unsqueeze2 flatten flatten2
               flatten_contiguous_range assign)
op_library(rnn_op DEPS rnn)
op_library(sample_logits_op DEPS sample_logits sample_prob)
op_library(scale_op DEPS elementwise)
op_library(segment_pool_op DEPS segment_pooling)
op_library(self_attention_op DEPS bert_encoder_functor elementwise reduce strided_copy)
op_library(sequence_conv_op DEPS sequence_conv)
op_library(sequence_padding_op OPS sequence_pad sequence_unpad DEPS sequence_padding)
op_library(sequence_pool_op OPS sequence_pool lookup_pool DEPS sequence_pooling)
op_library(sequence_rows_op DEPS sequence_rows
           OPS sequence_expand sequence_expand_as sequence_concat sequence_reverse sequence_mask)
op_library(sequence_softmax_op DEPS sequence_softmax)
op_library(slice_op OPS slice expand_v2 DEPS reduce strided_copy)
op_library(softmax_op OPS softmax log_softmax DEPS softmax)
op_library(spp_op DEPS pooling)
op_library(stack_op OPS stack unstack unbind DEPS concat_and_split)
op_library(sum_op OPS sum fill_zeros_like merge_selected_rows unpack_selected_rows
           DEPS elementwise math_function selected_rows_functor)
op_library(tensor_array_op OPS write_to_array read_from_array beam_search_decode
           DEPS beam_search_decode)
op_library(tile_op OPS tile expand expand_as expand_as_v2 DEPS reduce strided_copy)
op_library(top_k_op DEPS top_k)
op_library(transpose_op OPS transpose transpose2 DEPS transpose)
op_library(tree_conv_op DEPS tree_conv)
op_library(unary_op
           OPS relu sigmoid tanh abs square pow clip floor ceil exp log sqrt rsqrt reciprocal relu6
               leaky_relu hard_sigmoid hard_swish swish silu gelu
           DEPS activation_functions unary)
op_library(unpool_op DEPS unpooling)
op_library(viterbi_decode_op DEPS crf_decoding)
op_library(where_op DEPS where)
op_library(while_op)
cc_library(quantized_parameter SRCS quantized_parameter.cc DEPS quantize registry)

op_registration(builtin_operators)
