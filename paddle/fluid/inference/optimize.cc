#include "paddle/fluid/inference/optimize.h"

#include <algorithm>

#include "paddle/fluid/inference/passes/rewriter.h"

namespace scull {
namespace {

struct Pass {
  std::string_view name;
  void (*visit)(passes::Rewriter&, Node&);
};

constexpr Pass kPasses[] = {
    {"drop_identity_scale", passes::DropIdentityScale},
    {"fuse_fc", passes::FuseFc},
    {"fuse_gru_input", passes::FuseGruInput},
    {"fuse_bidirectional_gru", passes::FuseBidirectionalGru},
    {"fuse_lookup_pool", passes::FuseLookupPool},
};

void CheckIsPass(std::string_view name) {
  std::string known;
  for (const Pass& pass : kPasses) {
    if (pass.name == name) return;
    known += fmt::format("{}{}", known.empty() ? "" : ", ", pass.name);
  }
  Fail(ErrorCode::kInvalidArgument, "unknown pass '{}'; the passes are {}", name, known);
}

void Apply(const Pass& pass, Graph& graph, Block& block, const Registry& registry) {
  for (Node& node : block.nodes) {
    for (Block& body : node.blocks) Apply(pass, graph, body, registry);
  }
  passes::Rewriter rewriter(graph, block, registry);
  for (Node& node : block.nodes) {
    try {
      pass.visit(rewriter, node);
    } catch (const Error& error) {
      Fail(error.code(), "{}, or what feeds it: {}", node.source_type, error.what());
    }
  }
  rewriter.Finish();
}

}  // namespace

void Optimize(Graph& graph, const Registry& registry, std::span<const std::string> disabled) {
  std::for_each(disabled.begin(), disabled.end(), CheckIsPass);
  for (const Pass& pass : kPasses) {
    if (std::find(disabled.begin(), disabled.end(), pass.name) == disabled.end()) {
      Apply(pass, graph, graph.main, registry);
    }
  }
}

}  // namespace scull
