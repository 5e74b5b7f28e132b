// Paddle puts a scale by 1 before each output. Removing it spares a copy.
#include "paddle/fluid/inference/passes/rewriter.h"

namespace scull::passes {

void DropIdentityScale(Rewriter& rewriter, Node& node) {
  if (node.type != "scale" || !HasOnlyInputs(node, {"X"})) return;
  const ValueId x = node.inputs.Single("X");
  const ValueId out = node.outputs.Single("Out");
  if (x == kNoValue || out == kNoValue) return;
  if (node.attributes.Get("scale", 1.0) == 1 && node.attributes.Get("bias", 0.0) == 0)
    rewriter.Redirect(out, x);
}

}  // namespace scull::passes
