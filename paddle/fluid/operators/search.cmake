op_library(crf_decoding_op DEPS crf_decoding)
op_library(softmax_op OPS softmax log_softmax DEPS softmax)
op_library(beam_search_op DEPS beam_search)
