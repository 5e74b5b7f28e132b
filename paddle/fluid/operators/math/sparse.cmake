math_library(picked_rows SIMD jit/picked_rows_kernels.cc DEPS math_function row_groups)
target_sources(picked_rows PRIVATE detail/picked_rows_cpu.cc)

math_library(hierarchical_sigmoid DEPS axis_sum matrix_bit_code)
math_library(matrix_bit_code DEPS picked_rows)
math_library(nce DEPS axis_sum picked_rows sampler)
math_library(sample_logits DEPS $<$<BOOL:${SCULL_WITH_GPU}>:embedding>)
math_library(sample_prob DEPS sampler)
math_library(sampler)
math_library(tree2col)
# Its loops over features are shared with the GPU, and left to the compiler to vectorise.
set_source_files_properties(tree2col.cc PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)
math_library(tree_conv DEPS gemm tree2col)
