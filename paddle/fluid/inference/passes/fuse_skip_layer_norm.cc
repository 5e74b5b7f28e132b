// elementwise_add + layer_norm -> add_layer_norm, which does not store the sum.
#include "paddle/fluid/inference/passes/rewriter.h"

namespace scull::passes {

void FuseSkipLayerNorm(Rewriter& rewriter, Node& node) {
  if (node.type != "layer_norm" || !HasOnlyInputs(node, {"X", "Scale", "Bias"}) ||
      !rewriter.CanRun("add_layer_norm")) {
    return;
  }
  const Node* add = rewriter.SoleProducer(node.inputs.Single("X"), "elementwise_add");
  if (add == nullptr || !IsPlainBinary(*add)) return;

  node.type = "add_layer_norm";
  node.source_type = add->source_type + "+" + node.source_type;
  node.inputs.Set("X", add->inputs["X"]);
  node.inputs.Set("Residual", add->inputs["Y"]);
}

}  // namespace scull::passes
