op_library(cos_sim_op DEPS cos_sim_functor)
op_library(cross_entropy_op OPS cross_entropy cross_entropy2 softmax_with_cross_entropy
           DEPS cross_entropy softmax)
op_library(ctc_op OPS warpctc ctc_align DEPS ctc_align ctc_loss)
op_library(linear_chain_crf_op DEPS linear_chain_crf)
op_library(viterbi_decode_op DEPS crf_decoding)
