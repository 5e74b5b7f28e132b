// conv_chain, which only passes make, and only for the CPU. Its images are channels-last.
//
// The attributes `terms` and `layers` count its parts, whose slots and attributes end in ".INDEX":
//   term   Input, Gate; gate_offset, repeat, adds, planar
//   layer  Filter, Factor, Bias, Slope; kind, window, strides, dilations, paddings, same_padding,
//          nonlinearity, low, high, scale, shift
// These are the fields of ImageTerm and ChainLayer, and Factor scales each output's weights.
#include "paddle/fluid/framework/argument_check.h"
#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/conv_chain_parts.h"
#include "paddle/fluid/operators/math/conv_chain.h"

namespace scull::operators {
namespace {

using math::ChainLayer;
using Ints = std::vector<int64_t>;

// One term's or layer's share of a node.
class Part {
 public:
  Part(OpBuilder& op, int index) : op_(op), index_(index) {}

  std::string Key(std::string_view name) const { return PartKey(name, index_); }

  template <typename T>
  T Get(std::string_view name, const T& fallback) const {
    return op_.attributes().Get<T>(Key(name), fallback);
  }
  float Real(std::string_view name, double fallback) const {
    return static_cast<float>(Get(name, fallback));
  }
  Ints List(std::string_view name, const Ints& fallback) const {
    Ints list = Get(name, fallback);
    SCULL_ENFORCE(list.size() == fallback.size(), "{} must have {} numbers, got {}", Key(name),
                  fallback.size(), list.size());
    return list;
  }
  template <typename Enum>
  Enum Choice(std::string_view name, Enum last) const {
    const int code = Get(name, 0);
    SCULL_ENFORCE(code >= 0 && code <= static_cast<int>(last), "{} cannot be {}", Key(name), code);
    return static_cast<Enum>(code);
  }
  Tensor Constant(std::string_view slot) const {
    const Tensor* const constant = op_.Constant(Key(slot));
    return constant != nullptr ? *constant : Tensor();
  }

 private:
  OpBuilder& op_;
  int index_;
};

Tensor ScaleOutputs(const CpuContext& context, const ChainLayer& layer, const Tensor& factor) {
  const int axis = layer.kind == ChainLayer::Kind::kTransposed ? 1 : 0;
  ArgumentCheck check(context, "conv_chain");
  check.Input("Filter", layer.filter).Type(DataType::kFloat32).Rank(4);
  check.Input("Factor", factor).Type(DataType::kFloat32).Numel(layer.filter.dim(axis));
  if (layer.filter.numel() == 0) return layer.filter;  // its other sizes may be vast
  Tensor scaled(DataType::kFloat32, layer.filter.shape());
  const int64_t run = scaled.shape().Product(axis + 1, 4);
  const float* from = layer.filter.data<float>();
  float* to = scaled.data<float>();
  for (int64_t outer = 0; outer < scaled.shape().Product(0, axis); ++outer) {
    for (const float by : factor.values<float>()) {
      for (int64_t i = 0; i < run; ++i) *to++ = *from++ * by;
    }
  }
  return scaled;
}

math::ConvChainFunctor PackLayers(const CpuContext& context, OpBuilder& op) {
  std::vector<ChainLayer> layers;
  for (int i = 0; i < op.attributes().Get("layers", 0); ++i) {
    const Part part(op, i);
    // Otherwise the count alone, which a file may state, would decide how much memory this takes.
    SCULL_ENFORCE(op.attributes().Has(part.Key("kind")), "the attribute {} is missing",
                  part.Key("kind"));
    const Ints window = part.List("window", {0, 0});
    const Ints strides = part.List("strides", {1, 1});
    const Ints dilations = part.List("dilations", {1, 1});
    const Ints paddings = part.List("paddings", {0, 0, 0, 0});
    ChainLayer& layer = layers.emplace_back(
        ChainLayer{.kind = part.Choice("kind", ChainLayer::Kind::kMaxPool),
                   .filter = part.Constant("Filter"),
                   .window = {window[0], window[1]},
                   .axes = {{{strides[0], dilations[0], paddings[0], paddings[1]},
                             {strides[1], dilations[1], paddings[2], paddings[3]}}},
                   .same_padding = part.Get("same_padding", false),
                   .bias = part.Constant("Bias"),
                   .nonlinearity = part.Choice("nonlinearity", math::Nonlinearity::kSwish),
                   .slope = part.Constant("Slope"),
                   .low = part.Real("low", 0),
                   .high = part.Real("high", 0),
                   .scale = part.Real("scale", 1),
                   .shift = part.Real("shift", 0)});
    if (const Tensor factor = part.Constant("Factor"); factor.defined()) {
      layer.filter = ScaleOutputs(context, layer, factor);
    }
  }
  return {context, layers};
}

template <typename Context>
class ConvChainOp {
 public:
  ConvChainOp(const Context& /*context*/, OpBuilder& /*op*/) {
    Fail(ErrorCode::kUnsupported, "it runs only on the CPU");
  }
  void Run(const Context& /*context*/, const Frame& /*frame*/) const {}
};

template <>
class ConvChainOp<CpuContext> {
 public:
  ConvChainOp(const CpuContext& context, OpBuilder& op)
      : chain_(PackLayers(context, op)),
        residual_(op.OptionalIn("Residual")),
        out_(op.Out("Out")),
        mean_(op.OptionalOut("Mean")) {
    for (int i = 0; i < op.attributes().Get("terms", 0); ++i) {
      const Part part(op, i);
      const Ints repeat = part.List("repeat", {1, 1});
      terms_.push_back({op.In(part.Key("Input")),
                        op.OptionalIn(part.Key("Gate")),
                        {.gate_offset = part.Real("gate_offset", 0),
                         .repeat = {repeat[0], repeat[1]},
                         .adds = part.Get("adds", false),
                         .planar = part.Get("planar", false)}});
    }
  }

  void Run(const CpuContext& context, const Frame& frame) const {
    Scratch scratch(context);
    const std::span<math::ImageTerm> input = scratch.TakeHost<math::ImageTerm>(std::ssize(terms_));
    for (size_t i = 0; i < input.size(); ++i) {
      input[i] = terms_[i].options;
      input[i].image = &frame[terms_[i].image];
      input[i].gate = frame[terms_[i].gate];
    }
    chain_(context, input, frame[residual_], frame[out_], frame[mean_]);
  }

 private:
  struct Term {
    Input image;
    OptionalInput gate;
    math::ImageTerm options;
  };

  math::ConvChainFunctor chain_;
  std::vector<Term> terms_;
  OptionalInput residual_;
  Output out_;
  OptionalOutput mean_;
};

}  // namespace

void RegisterConvChainOp(Registry& registry) { registry.Add<ConvChainOp>("conv_chain"); }

}  // namespace scull::operators
