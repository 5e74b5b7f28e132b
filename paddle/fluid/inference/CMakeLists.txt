cc_library(optimize
           SRCS passes/attention_pattern.cc passes/chain_layer.cc passes/channels_last.cc
                passes/drop_identities.cc passes/fold_constants.cc passes/fold_quantized.cc
                passes/fuse_attention.cc passes/fuse_bidirectional_gru.cc passes/fuse_conv_chain.cc
                passes/fuse_conv_epilogue.cc passes/fuse_conv_heads.cc passes/fuse_conv_input.cc
                passes/fuse_conv_pool.cc passes/fuse_fc.cc passes/fuse_fc_softmax.cc
                passes/fuse_gru_input.cc passes/fuse_lookup_layer_norm.cc
                passes/fuse_lookup_pool.cc passes/fuse_skip_layer_norm.cc passes/images.cc
                passes/rewriter.cc passes/shapes_on_host.cc prepare/optimize.cc
                quantization/int8_readers.cc quantization/quantized_graph.cc
           DEPS quantized_parameter registry)
cc_library(inference
           SRCS model.cc quantize.cc prepare/gradients.cc prepare/half_precision.cc
                prepare/half_rules.cc prepare/prepare.cc quantization/output_comparison.cc
                quantization/quantize_weights.cc run/signature.cc
           DEPS tensor profiler
           PRIVATE_DEPS backward builtin_operators device_context_manager executor model_reader
                        model_writer optimize)
if(SCULL_WITH_GPU)
  target_sources(inference PRIVATE run/replayer.cc)
endif()
cc_library(graph_builder SRCS graph_builder.cc initializer.cc layers.cc builder/probe_types.cc
           DEPS inference graph
           PRIVATE_DEPS builtin_operators executor model_reader model_writer optimize)
