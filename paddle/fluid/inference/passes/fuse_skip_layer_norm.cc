// elementwise_add + layer_norm -> add_layer_norm, which does not store the sum.
#include "paddle/fluid/inference/passes/sums.h"

namespace scull::passes {

void FuseSkipLayerNorm(Rewriter& rewriter, Node& node) {
  if (node.type != "layer_norm" || !HasOnlyInputs(node, {"X", "Scale", "Bias"}) ||
      !rewriter.CanRun("add_layer_norm")) {
    return;
  }
  const Node* add = SoleSum(rewriter, node.inputs.Single("X"));
  if (add == nullptr) return;

  node.type = "add_layer_norm";
  node.source_type = add->source_type + "+" + node.source_type;
  node.inputs.Set("X", add->inputs["X"]);
  node.inputs.Set("Residual", add->inputs["Y"]);
}

}  // namespace scull::passes
