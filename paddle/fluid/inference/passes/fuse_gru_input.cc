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

// The sum of both nodes' biases. Undefined if one of them is not a parameter that fits `weight`.
Tensor SumOfBiases(const Rewriter& rewriter, const Node& fc, const Node& gru, ValueId weight) {
  Tensor sum(rewriter.TypeOf(weight), {rewriter.Constant(weight)->columns()});
  std::fill_n(sum.raw_data(), sum.bytes(), std::byte{0});
  for (const Node* node : {&fc, &gru}) {
    if (node->inputs["Bias"].empty()) continue;
    const Tensor* bias = rewriter.Constant(node->inputs.Single("Bias"));
    if (bias == nullptr || bias->dtype() != sum.dtype() || bias->numel() != sum.numel()) return {};
    VisitFloat(sum.dtype(), [&]<typename T>() {
      T* const total = sum.data<T>();
      std::transform(total, total + sum.numel(), bias->data<T>(), total, std::plus());
    });
  }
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
  Tensor sum = SumOfBiases(rewriter, *fc, node, weight);
  if (!sum.defined()) return;
  const ValueId bias = rewriter.AddConstant("fused bias", std::move(sum));
  Fuse(*fc, {&bias, 1}, node);
}

void FuseTrainedGruInput(Rewriter& rewriter, Node& node) {
  const Node* fc = ProjectionOf(rewriter, node);
  if (fc == nullptr) return;
  const std::span<const ValueId> first = fc->inputs["Bias"], second = node.inputs["Bias"];
  if (first.empty() || second.empty()) return Fuse(*fc, first.empty() ? second : first, node);
  const int64_t width = rewriter.Constant(fc->inputs.Single("W"))->columns();
  for (const ValueId value : {first[0], second[0]}) {
    const Tensor* bias = rewriter.Constant(value);
    if (bias == nullptr || bias->columns() != width || bias->numel() != width) return;
  }
  // The fc's place and output now serve to add the two biases.
  const ValueId sum = node.inputs.Single("Input");
  Node add = {
      "elementwise_add", fc->source_type, {{"X", {first[0]}}, {"Y", {second[0]}}}, fc->outputs};
  Fuse(*fc, {&sum, 1}, node);
  *rewriter.Producer(sum) = std::move(add);
}

}  // namespace scull::passes
