# Tensors past 2^31 elements. It takes 17 GiB, so CTest does not run it: see docs/limits.md.
add_executable(large_test files_test.cc functors_test.cc images_test.cc large.cc model_test.cc)
target_link_libraries(large_test
                      PRIVATE activation_functions blas cast concat_and_split conv_chain convolution
                              cpu_test_harness depthwise_conv elementwise embedding fc gather
                              graph_builder layer_norm npz PkgConfig::libzip pooling program_encoder
                              reduce sequence_padding sequence_pooling softmax top_k transpose)
