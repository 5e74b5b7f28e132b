// What follows a convolution moves into it: batch norm and other affine steps into its weights, and
// a residual, one nonlinearity and a last scale and shift into its epilogue.
#include <algorithm>
#include <cmath>

#include "paddle/fluid/inference/passes/images.h"

namespace scull::passes {
namespace {

using math::Nonlinearity;
using Floats = std::vector<float>;

// A copy of a one-layer chain, which each method changes if it returns true.
class Layer {
 public:
  Layer(Rewriter& rewriter, const Node& chain, int64_t channels)
      : rewriter_(rewriter), chain_(chain), channels_(channels) {}

  int64_t channels() const { return channels_; }
  Node Take() { return std::move(chain_); }

  // out = factor out + offset.
  bool Affine(const Floats& factor, const Floats& offset) {
    const auto finite = [](float value) { return std::isfinite(value); };
    if (!std::all_of(factor.begin(), factor.end(), finite)) return false;
    if (linear() && chain_.inputs["Residual"].empty()) {
      Floats weights = Values("Factor.0", 1);
      Floats bias = Values("Bias.0", 0);
      for (int64_t i = 0; i < channels_; ++i) {
        weights[i] *= factor[i];
        bias[i] = std::fma(bias[i], factor[i], offset[i]);
      }
      SetValues("Factor.0", weights);
      SetValues("Bias.0", bias);
      return true;
    }
    if (factor != All(factor[0]) || offset != All(offset[0])) return false;
    Attributes& attributes = chain_.attributes;
    attributes.Set("shift.0", attributes.Get("shift.0", 0.0) * factor[0] + offset[0]);
    attributes.Set("scale.0", attributes.Get("scale.0", 1.0) * factor[0]);
    return true;
  }
  bool Affine(double factor, double offset) { return Affine(All(factor), All(offset)); }

  bool Apply(Nonlinearity nonlinearity) {
    if (!linear()) return false;
    chain_.attributes.Set("nonlinearity.0", static_cast<int64_t>(nonlinearity));
    return true;
  }
  bool Clamp(double low, double high) {
    if (!(low <= high) || !Apply(Nonlinearity::kClamp)) return false;
    chain_.attributes.Set("low.0", low);
    chain_.attributes.Set("high.0", high);
    return true;
  }
  bool Leak(const Floats& slope) {
    if (!Apply(Nonlinearity::kLeaky)) return false;
    SetValues("Slope.0", slope);
    return true;
  }

  bool AddResidual(ValueId residual) {
    const bool dense =
        chain_.attributes.Get("kind.0", 0) == static_cast<int>(math::ChainLayer::Kind::kDense);
    if (!dense || !linear() || !chain_.inputs["Residual"].empty()) return false;
    chain_.inputs.Set("Residual", {&residual, 1});
    return true;
  }

  Floats All(double value) const { return Floats(channels_, static_cast<float>(value)); }

 private:
  bool linear() const {
    return !chain_.attributes.Has("nonlinearity.0") && !chain_.attributes.Has("scale.0");
  }
  Floats Values(std::string_view slot, double otherwise) const {
    return PerChannel(rewriter_.Constant(chain_.inputs.Single(slot)), -1, 3, channels_)
        .value_or(All(otherwise));
  }
  void SetValues(const std::string& slot, const Floats& values) {
    const ValueId constant = rewriter_.AddConstant(slot, TensorOf(values));
    chain_.inputs.Set(slot, {&constant, 1});
  }

  Rewriter& rewriter_;
  Node chain_;
  int64_t channels_;
};

// A parameter of exactly `count` numbers, in any shape.
std::optional<Floats> Numbers(const Rewriter& rewriter, const Node& node, const char* slot,
                              int64_t count, int64_t channels) {
  const Tensor* const constant = rewriter.Constant(node.inputs.Single(slot));
  if (constant == nullptr || constant->numel() != count) return std::nullopt;
  const Tensor flat = constant->Reshape({count});
  return PerChannel(&flat, -1, 3, channels);
}

bool FuseBatchNorm(const Rewriter& rewriter, const Node& node, Layer& layer) {
  const Attributes& attributes = node.attributes;
  const auto numbers = [&](const char* slot) {
    return Numbers(rewriter, node, slot, layer.channels(), layer.channels());
  };
  auto factor = numbers("Scale"), offset = numbers("Bias");
  const auto mean = numbers("Mean"), variance = numbers("Variance");
  const bool stored =
      attributes.Get("use_global_stats", false) ||
      (attributes.Get("is_test", false) && !attributes.Get("trainable_statistics", false));
  if (!factor || !offset || !mean || !variance || !stored) return false;
  for (int64_t i = 0; i < layer.channels(); ++i) {
    const double by = (*factor)[i] / std::sqrt((*variance)[i] + attributes.Get("epsilon", 1e-5));
    (*factor)[i] = static_cast<float>(by);
    (*offset)[i] = static_cast<float>((*offset)[i] - by * (*mean)[i]);
  }
  return attributes.Get<std::string>("data_layout", "") == "NHWC" && layer.Affine(*factor, *offset);
}

bool FuseUnary(const Node& node, Layer& layer) {
  const std::string& type = node.type;
  const auto get = [&](const char* name, double fallback) {
    return node.attributes.Get(name, fallback);
  };
  // Releases disagree on what other attributes than these mean.
  if (type == "relu") return layer.Clamp(0, INFINITY);
  if (type == "relu6") return get("threshold", 6) == 6 && layer.Clamp(0, 6);
  if (type == "clip") return layer.Clamp(get("min", -INFINITY), get("max", INFINITY));
  if (type == "leaky_relu")
    return get("alpha", 0.02) <= 1 && layer.Leak(layer.All(get("alpha", 0.02)));
  if (type == "sigmoid") return layer.Apply(Nonlinearity::kSigmoid);
  if (type == "swish" || type == "silu")
    return get("beta", 1) == 1 && layer.Apply(Nonlinearity::kSwish);
  if (type == "hard_swish") {
    return get("threshold", 6) == 6 && get("scale", 6) == 6 && get("offset", 3) == 3 &&
           layer.Apply(Nonlinearity::kHardSwish);
  }
  if (type == "hard_sigmoid")
    return layer.Affine(get("slope", 0.2), get("offset", 0.5)) && layer.Clamp(0, 1);
  if (type != "scale") return false;
  const double scale = get("scale", 1);
  return layer.Affine(scale,
                      get("bias", 0) * (node.attributes.Get("bias_after_scale", true) ? 1 : scale));
}

// The convolution's result is in `slot` of the node.
bool Fuse(const Rewriter& rewriter, const Node& node, std::string_view slot, Layer& layer) {
  const bool adds = node.type == "elementwise_add";
  if (adds || node.type == "elementwise_mul") {
    const ValueId other = node.inputs.Single(slot == "X" ? "Y" : "X");
    if (const Shape* shape = ImageShape(rewriter.graph(), other)) {
      return adds && *shape == *ImageShape(rewriter.graph(), node.inputs.Single(slot)) &&
             layer.AddResidual(other);
    }
    const auto values =
        PerChannel(rewriter.Constant(other), node.attributes.Get("axis", -1), 3, layer.channels());
    return values &&
           (adds ? layer.Affine(layer.All(1), *values) : layer.Affine(*values, layer.All(0)));
  }
  if (slot != "X") return false;
  if (node.type == "batch_norm") return FuseBatchNorm(rewriter, node, layer);
  if (node.type == "prelu") {
    const auto mode = node.attributes.Get<std::string>("mode", "all");
    const bool by_channel =
        mode == "channel" && node.attributes.Get<std::string>("data_format", "") == "NHWC";
    const auto slope =
        Numbers(rewriter, node, "Alpha", by_channel ? layer.channels() : 1, layer.channels());
    return slope && (by_channel || mode == "all") && layer.Leak(*slope);
  }
  return HasOnlyInputs(node, {"X"}) && FuseUnary(node, layer);
}

}  // namespace

void FuseConvEpilogue(Rewriter& rewriter, Node& node) {
  const ValueId out = node.outputs.Single(node.type == "batch_norm" ? "Y" : "Out");
  if (out == kNoValue || !rewriter.IsOnlyResult(node, out)) return;
  for (const char* slot : {"X", "Y"}) {
    const ValueId input = node.inputs.Single(slot);
    const Node* const chain = rewriter.SoleProducer(input, "conv_chain");
    const Shape* const known = ImageShape(rewriter.graph(), input);
    if (chain == nullptr || known == nullptr || Count(*chain, ChainPart::kLayers) != 1) continue;
    const Shape shape = *known;
    Layer layer(rewriter, *chain, shape[3]);
    if (!Fuse(rewriter, node, slot, layer)) continue;
    rewriter.graph().values[out].layout = Layout::kChannelsLast;
    rewriter.graph().values[out].shape = shape;
    return Replace(node, layer.Take());
  }
}

}  // namespace scull::passes
