op_library(crf_decoding_op DEPS crf_decoding)
