// fc + gru -> fusion_gru, which projects a few steps at a time, so that the gates stay in cache.
#include <algorithm>
#include <functional>

#include "paddle/fluid/inference/passes/rewriter.h"

namespace scull::passes {
namespace {

// The fc that only feeds this gru, if it is a plain projection.
const Node* ProjectionOf(const Rewriter& rewriter, const Node& node) {
  if (node.type != "gru" || !HasOnlyInputs(node, {"Input", "Weight", "Bias", "H0"}) ||
      !rewriter.CanRun("fusion_gru"))
    return nullptr;
  const Node* fc = rewriter.SoleProducer(node.inputs.Single("Input"), "fc");
  const bool plain = fc != nullptr && HasOnlyInputs(*fc, {"Input", "W", "Bias"}) &&
                     fc->attributes.Get("in_num_col_dims", 1) == 1 &&
                     fc->attributes.Get<std::string>("activation_type", "").empty() &&
                     !fc->attributes.Get("padding_weights", false);
  return plain && IsFcWeight(rewriter, fc->inputs.Single("W")) ? fc : nullptr;
}

void Fuse(const Node& fc, std::span<const ValueId> bias, Node& gru) {
  Slots inputs;
  inputs.Set("Bias", bias);
  inputs.Set("X", fc.inputs["Input"]);
  inputs.Set("WeightX", fc.inputs["W"]);
  inputs.Set("WeightH", gru.inputs["Weight"]);
  inputs.Set("H0", gru.inputs["H0"]);
  gru.type = "fusion_gru";
  gru.source_type = fc.source_type + "+" + gru.source_type;
  gru.inputs = std::move(inputs);
}

// The biases that the two nodes have. Nothing if one is not a parameter that fits `weight`.
std::optional<std::vector<ValueId>> BiasesOf(const Rewriter& rewriter, const Node& fc,
                                             const Node& gru, ValueId weight) {
  const int64_t width = rewriter.Constant(weight)->columns();
  std::vector<ValueId> biases;
  for (const Node* node : {&fc, &gru}) {
    if (node->inputs["Bias"].empty()) continue;
    const Tensor* bias = rewriter.Constant(biases.emplace_back(node->inputs.Single("Bias")));
    if (bias == nullptr || bias->dtype() != rewriter.TypeOf(weight) || bias->columns() != width ||
        bias->numel() != width) {
      return std::nullopt;
    }
  }
  return biases;
}

Tensor Sum(const Tensor& first, const Tensor& second) {
  Tensor sum(first.dtype(), {first.numel()});
  VisitFloat(sum.dtype(), [&]<typename T>() {
    const std::span<const T> values = first.values<T>();
    std::transform(values.begin(), values.end(), second.data<T>(), sum.data<T>(), std::plus());
  });
  return sum;
}

}  // namespace

void FuseGruInput(Rewriter& rewriter, Node& node) {
  const Node* fc = ProjectionOf(rewriter, node);
  if (fc == nullptr) return;
  const ValueId weight = fc->inputs.Single("W");
  // fusion_gru takes int8 only if it can pack all its weights.
  if (rewriter.Scales(weight).defined() &&
      rewriter.Constant(node.inputs.Single("Weight")) == nullptr)
    return;
  const std::optional<std::vector<ValueId>> biases = BiasesOf(rewriter, *fc, node, weight);
  if (!biases) return;
  if (biases->size() < 2) return Fuse(*fc, *biases, node);

  const ValueId first = biases->front(), second = biases->back();
  if (rewriter.CanBake()) {
    const ValueId sum = rewriter.AddConstant(
        "fused bias", Sum(*rewriter.Constant(first), *rewriter.Constant(second)));
    return Fuse(*fc, {&sum, 1}, node);
  }
  // The fc's place and output now serve to add the two in each run.
  const ValueId sum = node.inputs.Single("Input");
  Node add = {"elementwise_add", fc->source_type, {{"X", {first}}, {"Y", {second}}}, fc->outputs};
  Fuse(*fc, {&sum, 1}, node);
  *rewriter.Producer(sum) = std::move(add);
}

}  // namespace scull::passes
