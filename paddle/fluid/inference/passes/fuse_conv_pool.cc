// Pooling moves into the conv_chain that makes its image, where the rows are still in the cache: a
// maximum as a last layer, and a global average as a second output.
#include "paddle/fluid/inference/passes/images.h"

namespace scull::passes {
namespace {

std::optional<Node> AsMaxPoolLayer(const Attributes& attributes) {
  const Ints window = attributes.Get<Ints>("ksize", {});
  const Ints strides = attributes.Get<Ints>("strides", {1, 1});
  const auto algorithm = attributes.Get<std::string>("padding_algorithm", "EXPLICIT");
  const bool ceil_mode = attributes.Get("ceil_mode", false);
  const bool same = algorithm == "SAME" && !ceil_mode;
  Ints paddings = algorithm == "EXPLICIT" ? FourPaddings(attributes) : Ints(4);
  if (attributes.Get("global_pooling", false) || attributes.Get("adaptive", false) ||
      (!same && algorithm != "EXPLICIT" && algorithm != "VALID") || !Within(window, 2, 1) ||
      !Within(strides, 2, 1) || !Within(paddings, 4, 0)) {
    return std::nullopt;
  }
  if (ceil_mode) {
    paddings[1] += strides[0] - 1;
    paddings[3] += strides[1] - 1;
  }
  Node layer;
  layer.attributes.Set("layers", int64_t{1});
  layer.attributes.Set("kind.0", static_cast<int64_t>(math::ChainLayer::Kind::kMaxPool));
  layer.attributes.Set("window.0", window);
  layer.attributes.Set("strides.0", strides);
  layer.attributes.Set("paddings.0", paddings);
  layer.attributes.Set("same_padding.0", same);
  return layer;
}

}  // namespace

void FuseConvPool(Rewriter& rewriter, Node& node) {
  if (node.type != "pool2d" || !HasOnlyInputs(node, {"X"}) ||
      node.attributes.Get<std::string>("data_format", "") != "NHWC") {
    return;
  }
  const ValueId image = node.inputs.Single("X");
  Node* const chain = rewriter.Producer(image);
  if (chain == nullptr || chain->type != "conv_chain" || chain->outputs.Single("Out") != image)
    return;
  const auto reduction = node.attributes.Get<std::string>("pooling_type", "");
  if (reduction == "avg" && IsGlobalPool(node) && chain->outputs["Mean"].empty()) {
    chain->outputs.Set("Mean", node.outputs["Out"]);
    node.outputs = {};
  } else if (reduction == "max" && rewriter.SoleProducer(image, "conv_chain") != nullptr &&
             chain->inputs["Residual"].empty() && Count(*chain, ChainPart::kLayers) < kMostParts) {
    const std::optional<Node> layer = AsMaxPoolLayer(node.attributes);
    if (!layer) return;
    Node longer = *chain;
    Append(*layer, ChainPart::kLayers, longer);
    Replace(node, std::move(longer));
  }
}

}  // namespace scull::passes
