#include "paddle/fluid/inference/passes/chain_layer.h"

namespace scull::passes {
namespace {

using Kind = math::ChainLayer::Kind;

}  // namespace

std::optional<PackableConv> AsChainLayer(const Graph& graph, const Node& node) {
  const bool transposed = node.type == "conv2d_transpose";
  const ValueId weights = node.inputs.Single("Filter");
  if ((!transposed && node.type != "conv2d" && node.type != "depthwise_conv2d") ||
      !HasOnlyInputs(node, {"Input", "Filter"}) || weights == kNoValue ||
      node.inputs.Single("Input") == kNoValue || node.outputs.Single("Output") == kNoValue) {
    return std::nullopt;
  }
  const Tensor& filter = graph.values[weights].constant;
  const Attributes& attributes = node.attributes;
  if (!filter.defined() || filter.dtype() != DataType::kFloat32 || filter.rank() != 4 ||
      filter.numel() == 0 || attributes.Get("fuse_relu_before_depthwise_conv", false)) {
    return std::nullopt;
  }

  const auto algorithm = attributes.Get<std::string>("padding_algorithm", "EXPLICIT");
  const auto format = attributes.Get<std::string>("data_format", "NCHW");
  const bool same = algorithm == "SAME";
  const Ints strides = attributes.Get<Ints>("strides", {1, 1});
  const Ints dilations = same ? Ints{1, 1} : attributes.Get<Ints>("dilations", {1, 1});
  const Ints paddings = same || algorithm == "VALID" ? Ints(4) : FourPaddings(attributes);
  const int groups = attributes.Get("groups", 1);
  const bool depthwise = groups > 1 && groups == filter.dim(0) && filter.dim(1) == 1 && !transposed;
  if (!Within(strides, 2, 1) || !Within(dilations, 2, 1) || !Within(paddings, 4, 0) ||
      (groups != 1 && !depthwise) || (!same && algorithm != "VALID" && algorithm != "EXPLICIT") ||
      (format != "NCHW" && format != "NHWC" && format != "AnyLayout")) {
    return std::nullopt;
  }
  if (transposed) {
    const Ints extra = attributes.Get<Ints>("output_padding", {});
    if (same || strides != Ints{filter.dim(2), filter.dim(3)} || !Within(dilations, 2, 1, 1) ||
        !Within(paddings, 4, 0, 0) || (!extra.empty() && !Within(extra, 2, 0, 0)) ||
        !attributes.Get<Ints>("output_size", {}).empty()) {
      return std::nullopt;
    }
  }

  PackableConv conv = {.chain = {.type = "conv_chain",
                                 .source_type = node.source_type,
                                 .inputs = {{"Filter.0", {weights}}}},
                       .in_channels = filter.dim(transposed || depthwise ? 0 : 1),
                       .out_channels = filter.dim(transposed ? 1 : 0),
                       .channels_last = format == "NHWC",
                       .worth_it_alone = !depthwise && filter.shape().Product(2, 4) > 1};
  const Kind kind = transposed ? Kind::kTransposed : depthwise ? Kind::kDepthwise : Kind::kDense;
  Attributes& layer = conv.chain.attributes;
  layer.Set("layers", int64_t{1});
  layer.Set("kind.0", static_cast<int64_t>(kind));
  layer.Set("strides.0", strides);
  layer.Set("dilations.0", dilations);
  layer.Set("paddings.0", paddings);
  layer.Set("same_padding.0", same);
  for (size_t i = 0; i < 2; ++i) {
    const int64_t reach = (filter.dim(2 + static_cast<int>(i)) - 1) * dilations[i];
    const int64_t lost = same ? 0 : reach - paddings[2 * i] - paddings[2 * i + 1];
    if (strides[i] != 1 || lost != 0)
      conv.resizing[i] = {transposed ? -strides[i] : strides[i], lost};
  }
  return conv;
}

}  // namespace scull::passes
