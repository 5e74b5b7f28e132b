// A conv_chain that alone reads another's result takes that one's terms and layers before its own.
#include "paddle/fluid/inference/passes/images.h"

namespace scull::passes {

void FuseConvChain(Rewriter& rewriter, Node& node) {
  if (node.type != "conv_chain" || !HasPlainInput(node)) return;
  const Node* const before = rewriter.SoleProducer(node.inputs.Single("Input.0"), "conv_chain");
  if (before == nullptr || !before->inputs["Residual"].empty()) return;
  Node chain = *before;
  Append(node, ChainPart::kLayers, chain);
  chain.inputs.Set("Residual", node.inputs["Residual"]);
  Replace(node, std::move(chain));
}

}  // namespace scull::passes
