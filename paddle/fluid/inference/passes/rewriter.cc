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

void RemoveUnusedFrom(Block& block, std::vector<int>& uses) {
  std::vector<Node> kept;
  for (auto node = block.nodes.rbegin(); node != block.nodes.rend(); ++node) {
    if (UsesOfOutputs(*node, uses) > 0) {
      for (Block& body : node->blocks) RemoveUnusedFrom(body, uses);
      kept.push_back(std::move(*node));
    } else {
      ForEachRead(*node, [&](ValueId& value) { --uses[value]; });
    }
  }
  std::reverse(kept.begin(), kept.end());
  block.nodes = std::move(kept);
}

}  // namespace

Rewriter::Rewriter(Graph& graph, const Registry& registry, Parameters parameters)
    : graph_(graph),
      registry_(registry),
      parameters_(parameters),
      uses_(CountUses(graph)),
      carried_(graph.values.size()),
      producers_(graph.values.size()),
      redirections_(graph.values.size()) {
  std::iota(redirections_.begin(), redirections_.end(), 0);
  ForEachNode(graph.main, [&](const Node& node) {
    for (const ValueId value : node.inputs[kCarriedSlot]) carried_[value] = true;
  });
  Enter(graph.main);
}

void Rewriter::Enter(Block& block) {
  for (const ValueId value : produced_) producers_[value] = nullptr;
  produced_.clear();
  for (Node& node : block.nodes) {
    for (const auto& slot : node.outputs) {
      for (const ValueId value : slot.values) producers_[produced_.emplace_back(value)] = &node;
    }
  }
}

void Rewriter::Visit(FunctionRef<void(Node&)> visit) { VisitBlock(graph_.main, visit); }

void Rewriter::VisitBlock(Block& block, FunctionRef<void(Node&)> visit) {
  Enter(block);
  for (Node& node : block.nodes) {
    try {
      visit(node);
    } catch (const Error& error) {
      Fail(error.code(), "{}, or what feeds it: {}", node.source_type, error.what());
    }
  }
  for (Node& node : block.nodes) {
    for (Block& body : node.blocks) VisitBlock(body, visit);
  }
}

void Rewriter::Finish() {
  const auto redirect = [&](ValueId& value) { value = redirections_[value]; };
  for (Node& node : graph_.main.nodes) ForEachRead(node, redirect);
  std::for_each(graph_.main.results.begin(), graph_.main.results.end(), redirect);
  RemoveUnused(graph_);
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
  carried_.push_back(false);
  producers_.push_back(nullptr);
  return redirections_.emplace_back(value);
}

void Rewriter::Redirect(ValueId from, ValueId to) { redirections_[from] = redirections_[to]; }

void Apply(NodePass pass, Graph& graph, const Registry& registry, Parameters parameters) {
  Rewriter rewriter(graph, registry, parameters);
  rewriter.Visit([&](Node& node) { pass(rewriter, node); });
  rewriter.Finish();
}

void RemoveUnused(Graph& graph) {
  std::vector<int> uses = CountUses(graph);
  RemoveUnusedFrom(graph.main, uses);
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
