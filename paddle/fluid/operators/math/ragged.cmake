math_library(gather DEPS embedding transpose)
math_library(sequence_rows DEPS gather sequence2batch)
math_library(top_k SIMD jit/top_k_kernels.cc
             DEPS beam_search math_function $<TARGET_NAME_IF_EXISTS:device_primitives>)
math_library(gather_tree)
math_library(sequence_softmax DEPS softmax)
