math_library(conv_chain SIMD jit/conv_dense_kernels.cc jit/conv_depthwise_kernels.cc
             jit/conv_row_kernels.cc jit/conv_winograd_kernels.cc)
target_sources(conv_chain PRIVATE detail/chain/dense_stage.cc detail/chain/depthwise_stage.cc
               detail/chain/layer_stage.cc detail/chain/max_pool_stage.cc detail/chain/pipeline.cc
               detail/chain/schedule.cc detail/chain/source.cc
               detail/chain/transposed_stage.cc detail/chain/winograd_stage.cc)
set_source_files_properties(jit/conv_dense_kernels.cc jit/conv_depthwise_kernels.cc
                            jit/conv_winograd_kernels.cc jit/gemm_kernels.cc
                            PROPERTIES COMPILE_OPTIONS "${scull_tile_flags}")
