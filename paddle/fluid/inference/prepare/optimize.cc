#include "paddle/fluid/inference/prepare/optimize.h"

#include <algorithm>

#include "paddle/fluid/inference/passes/rewriter.h"

namespace scull {
namespace {

template <passes::NodePass kPass>
void EachNode(Graph& graph, const Registry& registry, Place /*device*/) {
  passes::Apply(kPass, graph, registry);
}

struct Pass {
  std::string_view name;
  void (*run)(Graph& graph, const Registry& registry, Place device);
};

constexpr Pass kPasses[] = {
    {"fold_quantized", passes::FoldQuantized},
    {"fold_constants", EachNode<passes::FoldConstants>},
    {"drop_identities", EachNode<passes::DropIdentities>},
    {"fuse_conv_heads", passes::FuseConvHeads},
    {"channels_last", passes::ChannelsLast},
    {"fuse_conv_epilogue", EachNode<passes::FuseConvEpilogue>},
    {"fuse_conv_input", EachNode<passes::FuseConvInput>},
    {"fuse_conv_pool", EachNode<passes::FuseConvPool>},
    {"fuse_conv_chain", EachNode<passes::FuseConvChain>},
    {"fuse_fc", EachNode<passes::FuseFc>},
    {"fuse_fc_softmax", EachNode<passes::FuseFcSoftmax>},
    {"fuse_attention", EachNode<passes::FuseAttention>},
    {"fuse_lookup_layer_norm", EachNode<passes::FuseLookupLayerNorm>},
    {"fuse_skip_layer_norm", EachNode<passes::FuseSkipLayerNorm>},
    {"fuse_gru_input", EachNode<passes::FuseGruInput>},
    {"fuse_bidirectional_gru", EachNode<passes::FuseBidirectionalGru>},
    {"fuse_lookup_pool", EachNode<passes::FuseLookupPool>},
    {"shapes_on_host", passes::ShapesOnHost},
};

void CheckIsPass(std::string_view name) {
  std::string known;
  for (const Pass& pass : kPasses) {
    if (pass.name == name) return;
    known += fmt::format("{}{}", known.empty() ? "" : ", ", pass.name);
  }
  Fail(ErrorCode::kInvalidArgument, "unknown pass '{}'; the passes are {}", name, known);
}

std::vector<Pass> PassesBut(std::span<const std::string> disabled) {
  std::for_each(disabled.begin(), disabled.end(), CheckIsPass);
  std::vector<Pass> passes(std::begin(kPasses), std::end(kPasses));
  std::erase_if(passes, [&](const Pass& pass) {
    return std::find(disabled.begin(), disabled.end(), pass.name) != disabled.end();
  });
  return passes;
}

}  // namespace

void Optimize(Graph& graph, const Registry& registry, std::span<const std::string> disabled,
              Place device) {
  for (const Pass& pass : PassesBut(disabled)) pass.run(graph, registry, device);
}

std::set<std::string> OperatorsNeeded(Graph graph, const Registry& registry,
                                      std::span<const std::string> disabled, Place device) {
  std::set<std::string> types;
  const auto note = [&](const Node& node) { types.insert(node.type); };
  ForEachNode(graph.main, note);
  for (const Pass& pass : PassesBut(disabled)) {
    pass.run(graph, registry, device);
    ForEachNode(graph.main, note);
  }
  // channels_last asks for it before it knows whether any image has to be transposed.
  if (types.contains("conv_chain")) types.insert("transpose2");
  return types;
}

}  // namespace scull
