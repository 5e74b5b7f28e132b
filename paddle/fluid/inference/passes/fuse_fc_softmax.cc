// fc with constant weights + softmax or log_softmax -> fc_softmax, which needs no buffer for the
// logits.
#include "paddle/fluid/inference/passes/rewriter.h"

namespace scull::passes {

void FuseFcSoftmax(Rewriter& rewriter, Node& node) {
  const bool log = node.type == "log_softmax";
  if ((node.type != "softmax" && !log) || !HasOnlyInputs(node, {"X"}) ||
      !rewriter.CanRun("fc_softmax")) {
    return;
  }
  const Node* fc = rewriter.SoleProducer(node.inputs.Single("X"), "fc");
  if (fc == nullptr || rewriter.Constant(fc->inputs.Single("W")) == nullptr) return;
  if (!fc->inputs["Bias"].empty() && rewriter.Constant(fc->inputs.Single("Bias")) == nullptr)
    return;

  Node fused = *fc;
  fused.type = "fc_softmax";
  fused.source_type += "+" + node.source_type;
  fused.outputs = node.outputs;
  fused.attributes.Set("softmax_axis", node.attributes.Get<int64_t>("axis", -1));
  fused.attributes.Set("log", log);
  node = std::move(fused);
}

}  // namespace scull::passes
