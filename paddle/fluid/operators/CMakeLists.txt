add_subdirectory(math)

op_library(beam_search_op DEPS beam_search)
op_library(crf_decoding_op DEPS crf_decoding)
op_library(gather_tree_op DEPS gather_tree)
op_library(im2col_op OPS unfold im2sequence DEPS im2col)
op_library(lod_reset_op)
op_library(lookup_table_op OPS lookup_table lookup_table_v2 DEPS embedding selected_rows_functor)
op_library(segment_pool_op DEPS segment_pooling)
op_library(sequence_conv_op DEPS sequence_conv)
op_library(sequence_padding_op OPS sequence_pad sequence_unpad DEPS sequence_padding)
op_library(sequence_pool_op OPS sequence_pool lookup_pool DEPS sequence_pooling)
op_library(sequence_rows_op DEPS sequence_rows
           OPS sequence_expand sequence_expand_as sequence_concat sequence_reverse sequence_mask)
op_library(sequence_softmax_op DEPS sequence_softmax)
op_library(softmax_op OPS softmax log_softmax DEPS softmax)
op_library(sum_op OPS sum fill_zeros_like merge_selected_rows unpack_selected_rows
           DEPS elementwise math_function selected_rows_functor)
op_library(tensor_array_op OPS write_to_array read_from_array beam_search_decode
           DEPS beam_search_decode)
op_library(top_k_op DEPS top_k)
op_library(while_op)

file(GLOB parts CONFIGURE_DEPENDS *.cmake)
foreach(part IN LISTS parts)
  include(${part})
endforeach()
op_registration(builtin_operators)
