math_library(crf_decoding SIMD jit/crf_decoding_kernels.cc)
