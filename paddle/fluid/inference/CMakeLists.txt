cc_library(optimize
           SRCS optimize.cc passes/chain_layer.cc passes/channels_last.cc passes/drop_identities.cc
                passes/fold_constants.cc passes/fuse_bidirectional_gru.cc passes/fuse_conv_chain.cc
                passes/fuse_conv_epilogue.cc passes/fuse_conv_heads.cc
                passes/fuse_conv_input.cc passes/fuse_conv_pool.cc
                passes/fuse_fc.cc passes/fuse_gru_input.cc passes/fuse_lookup_pool.cc
                passes/images.cc passes/rewriter.cc passes/shapes_on_host.cc
                passes/fuse_attention.cc passes/fuse_fc_softmax.cc passes/fuse_skip_layer_norm.cc
           DEPS registry)
cc_library(inference SRCS gradients.cc model.cc DEPS tensor profiler
           PRIVATE_DEPS backward builtin_operators device_context_manager executor model_reader optimize)
file(GLOB parts CONFIGURE_DEPENDS *.cmake)
foreach(part IN LISTS parts)
  include(${part})
endforeach()
