// Removes the nodes that give their input back, such as the scale by 1 that Paddle puts before each
// output. That spares a step or a copy, and lets the nodes around them be fused.
#include "paddle/fluid/inference/passes/rewriter.h"

namespace scull::passes {
namespace {

bool IsIdentity(const Node& node) {
  const Attributes& attributes = node.attributes;
  if (node.type == "scale") {
    return attributes.Get("scale", 1.0) == 1 && attributes.Get("bias", 0.0) == 0;
  }
  if (node.type == "dropout") {
    return attributes.Get("is_test", false) &&
           (attributes.Get<std::string>("dropout_implementation", "") == "upscale_in_train" ||
            attributes.Get("dropout_prob", 0.5) == 0);
  }
  return node.type == "assign";
}

}  // namespace

void DropIdentities(Rewriter& rewriter, Node& node) {
  if (!HasOnlyInputs(node, {"X"}) || !IsIdentity(node)) return;
  const ValueId x = node.inputs.Single("X");
  const ValueId out = node.outputs.Single("Out");
  // A loop knows its condition among the carried values by its id, so those must stay distinct.
  if (x != kNoValue && out != kNoValue && !rewriter.IsCarried(out)) rewriter.Redirect(out, x);
}

}  // namespace scull::passes
