// Two fusion_gru on one input + concat -> bidirectional_gru. The two then run at the same time,
// each with its weights in its own core's cache, and write straight into the concatenation.
#include <algorithm>

#include "paddle/fluid/inference/passes/rewriter.h"

namespace scull::passes {
namespace {

constexpr const char* kWeights[] = {"WeightX", "WeightH", "Bias"};

// The fusion_gru that makes `hidden`, if it has no initial state and its weights are parameters.
const Node* FusableGru(const Rewriter& rewriter, ValueId hidden) {
  const Node* gru = rewriter.SoleProducer(hidden, "fusion_gru");
  if (gru == nullptr || gru->outputs.Single("Hidden") != hidden ||
      !HasOnlyInputs(*gru, {"X", "WeightX", "WeightH", "Bias"})) {
    return nullptr;
  }
  const auto constant_or_absent = [&](const char* slot) {
    return gru->inputs[slot].empty() || rewriter.Constant(gru->inputs.Single(slot)) != nullptr;
  };
  return std::all_of(std::begin(kWeights), std::end(kWeights), constant_or_absent) ? gru : nullptr;
}

void Absorb(const Node& gru, const std::string& prefix, Node& fused) {
  for (const char* slot : kWeights) fused.inputs.Set(prefix + slot, gru.inputs[slot]);
  for (const auto& [name, value] : gru.attributes) fused.attributes.Set(prefix + name, value);
}

}  // namespace

void FuseBidirectionalGru(Rewriter& rewriter, Node& node) {
  if (node.type != "concat" || !HasOnlyInputs(node, {"X"}) || !rewriter.CanRun("bidirectional_gru"))
    return;
  const std::span<const ValueId> parts = node.inputs["X"];
  const int axis = node.attributes.Get("axis", 0);
  if (parts.size() != 2 || (axis != 1 && axis != -1)) return;
  const Node* first = FusableGru(rewriter, parts[0]);
  const Node* second = FusableGru(rewriter, parts[1]);
  if (first == nullptr || second == nullptr) return;
  const ValueId x = first->inputs.Single("X");
  if (x == kNoValue || x != second->inputs.Single("X")) return;

  Node fused = {.type = "bidirectional_gru",
                .source_type = first->source_type + "+" + node.source_type,
                .inputs = {{"X", {x}}}};
  fused.outputs.Set("Hidden", node.outputs["Out"]);
  Absorb(*first, "first.", fused);
  Absorb(*second, "second.", fused);
  node = std::move(fused);
}

}  // namespace scull::passes
