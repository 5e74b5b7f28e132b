#include "paddle/fluid/inference/passes/rewriter.h"

#include <algorithm>
#include <numeric>

namespace scull::passes {
namespace {

// Visits each place where a node, or a body within it, reads a value.
void ForEachRead(Node& node, FunctionRef<void(ValueId&)> visit) {
  for (auto& slot : node.inputs) std::for_each(slot.values.begin(), slot.values.end(), visit);
  for (Block& body : node.blocks) {
    for (Node& inner : body.nodes) ForEachRead(inner, visit);
    std::for_each(body.results.begin(), body.results.end(), visit);
  }
}

int UsesOfOutputs(const Node& node, const std::vector<int>& uses) {
  int total = 0;
  for (const auto& slot : node.outputs) {
    for (const ValueId value : slot.values) total += uses[value];
  }
  return total;
}

}  // namespace

Rewriter::Rewriter(Graph& graph, Block& block, const Registry& registry)
    : graph_(graph),
      block_(block),
      registry_(registry),
      uses_(CountUses(graph)),
      producers_(graph.values.size()),
      redirections_(graph.values.size()) {
  std::iota(redirections_.begin(), redirections_.end(), 0);
  for (Node& node : block.nodes) {
    for (const auto& slot : node.outputs) {
      for (const ValueId value : slot.values) producers_[value] = &node;
    }
  }
}

bool Rewriter::IsCarried(ValueId value) const {
  return std::any_of(block_.nodes.begin(), block_.nodes.end(), [&](const Node& node) {
    if (node.blocks.empty()) return false;
    const std::span<const ValueId> carried = node.inputs[kCarriedSlot];
    return std::find(carried.begin(), carried.end(), value) != carried.end();
  });
}

bool Rewriter::IsOnlyResult(const Node& node, ValueId value) const {
  return UsesOfOutputs(node, uses_) == uses_[value];
}

const Node* Rewriter::SoleProducer(ValueId value, std::string_view type) const {
  const Node* node = Producer(value);
  return node != nullptr && node->type == type && UsesOfOutputs(*node, uses_) == 1 ? node : nullptr;
}

const Tensor* Rewriter::Constant(ValueId value) const {
  if (value == kNoValue) return nullptr;
  const Tensor& constant = graph_.values[redirections_[value]].constant;
  return constant.defined() ? &constant : nullptr;
}

Tensor Rewriter::Scales(ValueId value) const {
  return value != kNoValue ? graph_.values[redirections_[value]].scales : Tensor();
}

DataType Rewriter::TypeOf(ValueId parameter) const {
  return Scales(parameter).defined() ? DataType::kFloat32 : Constant(parameter)->dtype();
}

ValueId Rewriter::AddConstant(std::string name, Tensor elements, Tensor scales) {
  Value constant = {.name = std::move(name), .dtype = elements.dtype(), .shape = elements.shape()};
  constant.constant = std::move(elements);
  constant.scales = std::move(scales);
  const ValueId value = graph_.Add(std::move(constant));
  uses_.push_back(0);
  producers_.push_back(nullptr);
  return redirections_.emplace_back(value);
}

void Rewriter::Redirect(ValueId from, ValueId to) { redirections_[from] = redirections_[to]; }

void Rewriter::Finish() {
  const auto redirect = [&](ValueId& value) { value = redirections_[value]; };
  for (Node& node : block_.nodes) ForEachRead(node, redirect);
  std::for_each(block_.results.begin(), block_.results.end(), redirect);

  uses_ = CountUses(graph_);
  std::vector<Node> kept;
  for (auto node = block_.nodes.rbegin(); node != block_.nodes.rend(); ++node) {
    if (UsesOfOutputs(*node, uses_) > 0) {
      kept.push_back(std::move(*node));
    } else {
      ForEachRead(*node, [&](ValueId& value) { --uses_[value]; });
    }
  }
  std::reverse(kept.begin(), kept.end());
  block_.nodes = std::move(kept);
}

bool HasOnlyInputs(const Node& node, std::initializer_list<std::string_view> slots) {
  return std::all_of(node.inputs.begin(), node.inputs.end(), [&](const Slots::Slot& slot) {
    return std::find(slots.begin(), slots.end(), slot.name) != slots.end();
  });
}

bool IsFcWeight(const Rewriter& rewriter, ValueId value) {
  const Tensor* weight = rewriter.Constant(value);
  return weight != nullptr && weight->rank() == 2 && IsFloat(rewriter.TypeOf(value)) &&
         !IsHalf(rewriter.TypeOf(value));
}

bool IsPlainBinary(const Node& node) {
  return HasOnlyInputs(node, {"X", "Y"}) && node.inputs.Single("X") != kNoValue &&
         node.inputs.Single("Y") != kNoValue && node.attributes.Get("axis", -1) == -1;
}

bool IsPlainMatmul(const Node& node) {
  for (const char* name : {"fused_reshape_X", "fused_reshape_Y", "fused_reshape_Out"}) {
    if (!node.attributes.Get<std::vector<int64_t>>(name, {}).empty()) return false;
  }
  return HasOnlyInputs(node, {"X", "Y"}) && node.attributes.Get("head_number", 1) == 1;
}

std::optional<RightFactor> RightFactorOf(const Node& node) {
  const Attributes& attributes = node.attributes;
  const bool is_v1 = node.type == "matmul";
  if (!IsPlainMatmul(node) || node.inputs.Single("Y") == kNoValue ||
      attributes.Get(is_v1 ? "transpose_X" : "trans_x", false)) {
    return std::nullopt;
  }
  return RightFactor{attributes.Get(is_v1 ? "transpose_Y" : "trans_y", false),
                     is_v1 ? attributes.Get("alpha", 1.0) : 1};
}

}  // namespace scull::passes
