// A conv_chain that alone reads another's result takes that one's terms and layers before its own.
#include <utility>

#include "paddle/fluid/inference/passes/images.h"

namespace scull::passes {

void FuseConvChain(Rewriter& rewriter, Node& node) {
  if (node.type != "conv_chain" || !HasPlainInput(node)) return;
  const Node* const before = rewriter.SoleProducer(node.inputs.Single("Input.0"), "conv_chain");
  if (before == nullptr || !before->inputs["Residual"].empty()) return;
  if (before->outputs.Single("Out") != node.inputs.Single("Input.0")) return;
  if (Count(*before, ChainPart::kLayers) >= kMostParts) return;
  // Taken, since copies of all the beginnings of a long chain would be large.
  Node chain = std::exchange(*rewriter.Producer(node.inputs.Single("Input.0")), {});
  Append(node, ChainPart::kLayers, chain);
  chain.inputs.Set("Residual", node.inputs["Residual"]);
  const Slots outputs = node.outputs;
  Replace(node, std::move(chain));
  node.outputs = outputs;
}

}  // namespace scull::passes
