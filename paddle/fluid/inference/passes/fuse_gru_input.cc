// fc + gru -> fusion_gru, which projects a few steps at a time, so that the gates stay in cache.
#include <algorithm>
#include <functional>

#include "paddle/fluid/inference/passes/rewriter.h"

namespace scull::passes {
namespace {

bool IsPlainProjection(const Node& fc) {
  return HasOnlyInputs(fc, {"Input", "W", "Bias"}) &&
         fc.attributes.Get("in_num_col_dims", 1) == 1 &&
         fc.attributes.Get<std::string>("activation_type", "").empty() &&
         !fc.attributes.Get("padding_weights", false);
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
  if (node.type != "gru" || !HasOnlyInputs(node, {"Input", "Weight", "Bias", "H0"}) ||
      !rewriter.CanRun("fusion_gru"))
    return;
  const Node* fc = rewriter.SoleProducer(node.inputs.Single("Input"), "fc");
  if (fc == nullptr || !IsPlainProjection(*fc)) return;
  const ValueId weight = fc->inputs.Single("W");
  if (!IsFcWeight(rewriter, weight)) return;
  // fusion_gru takes int8 only if it can pack all its weights.
  if (rewriter.Scales(weight).defined() &&
      rewriter.Constant(node.inputs.Single("Weight")) == nullptr)
    return;
  Tensor sum = SumOfBiases(rewriter, *fc, node, weight);
  if (!sum.defined()) return;

  Slots inputs = {{"Bias", {rewriter.AddConstant("fused bias", std::move(sum))}}};
  inputs.Set("X", fc->inputs["Input"]);
  inputs.Set("WeightX", fc->inputs["W"]);
  inputs.Set("WeightH", node.inputs["Weight"]);
  inputs.Set("H0", node.inputs["H0"]);
  node.type = "fusion_gru";
  node.source_type = fc->source_type + "+" + node.source_type;
  node.inputs = std::move(inputs);
}

}  // namespace scull::passes
