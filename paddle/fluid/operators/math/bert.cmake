math_library(positions)
set_source_files_properties(jit/attention_kernels.cc
                            PROPERTIES COMPILE_OPTIONS "${scull_tile_flags}")
