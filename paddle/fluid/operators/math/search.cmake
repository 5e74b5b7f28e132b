math_library(crf_decoding SIMD jit/crf_decoding_kernels.cc)
math_library(softmax SIMD jit/softmax_kernels.cc)
math_library(beam_search SIMD jit/beam_search_kernels.cc)
