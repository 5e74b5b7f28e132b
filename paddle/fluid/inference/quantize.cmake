target_sources(optimize PRIVATE int8_readers.cc passes/fold_quantized.cc quantized_graph.cc)
target_link_libraries(optimize PUBLIC quantized_parameter)
target_sources(inference PRIVATE output_comparison.cc quantize.cc quantize_weights.cc)
target_link_libraries(inference PRIVATE model_saver)
