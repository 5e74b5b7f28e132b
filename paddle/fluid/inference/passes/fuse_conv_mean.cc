// A global average comes from the conv_chain that makes the image, while its rows are in the cache.
#include "paddle/fluid/inference/passes/images.h"

namespace scull::passes {

void FuseConvMean(Rewriter& rewriter, Node& node) {
  if (!IsGlobalPool(node) || node.attributes.Get<std::string>("pooling_type", "") != "avg" ||
      node.attributes.Get<std::string>("data_format", "") != "NHWC") {
    return;
  }
  Node* const chain = rewriter.Producer(node.inputs.Single("X"));
  if (chain == nullptr || chain->type != "conv_chain" || !chain->outputs["Mean"].empty()) return;
  chain->outputs.Set("Mean", node.outputs["Out"]);
  node.outputs = {};
}

}  // namespace scull::passes
