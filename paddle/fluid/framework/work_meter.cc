// Multiply-adds are counted as the plain algorithm does them, padding included.
#include "paddle/fluid/framework/work_meter.h"

#include <algorithm>
#include <cmath>

#include "paddle/fluid/platform/integer_math.h"

namespace scull {
namespace {

using Ints = std::vector<int64_t>;
using Count = std::function<double(const Frame&)>;

// The shape of a value. A parameter's is kept here, since a packed one is not in the frame.
class Operand {
 public:
  Operand(const Graph& graph, ValueId value) {
    if (value == kNoValue) return;
    const Tensor& constant = graph.values[value].constant;
    if (constant.defined()) {
      constant_ = constant.shape();
    } else {
      variable_ = {value};
    }
  }

  const Shape& operator()(const Frame& frame) const {
    return frame[variable_] != nullptr ? frame[variable_]->shape() : constant_;
  }

 private:
  OptionalInput variable_;
  Shape constant_;
};

struct Site {
  Operand In(std::string_view slot) const { return {graph, node.inputs.Single(slot)}; }
  Operand Out(std::string_view slot) const { return {graph, node.outputs.Single(slot)}; }
  // Of two names that one slot goes by.
  Operand In(std::string_view slot, std::string_view other) const {
    return In(node.inputs[slot].empty() ? other : slot);
  }

  const Graph& graph;
  const Node& node;
};

double Size(const Shape& shape) { return static_cast<double>(shape.numel()); }
double Rows(const Shape& shape) { return static_cast<double>(shape.Product(0, shape.rank() - 1)); }

// M K times K N times M N is the square of M K N, however the tensors are flattened.
Count Fc(const Site& site) {
  return [x = site.In("Input", "X"), w = site.In("W", "Y"), y = site.Out("Out")](const Frame& f) {
    return std::sqrt(Size(x(f)) * Size(w(f)) * Size(y(f)));
  };
}

Count Matmul(const Site& site) {
  const bool transposed =
      site.node.attributes.Get(site.node.type == "matmul" ? "transpose_X" : "trans_x", false);
  return [transposed, x = site.In("X"), out = site.Out("Out")](const Frame& f) {
    const int inner = std::max(0, x(f).rank() - (transposed ? 2 : 1));
    return Size(out(f)) * static_cast<double>(x(f)[inner]);
  };
}

// Each element of `image` meets the part of the filter that belongs to its channel.
Count Filtering(const Site& site, const Operand& image) {
  return [image, filter = site.In("Filter")](const Frame& f) {
    return Size(image(f)) * static_cast<double>(filter(f).Product(1, filter(f).rank()));
  };
}
Count Conv(const Site& site) { return Filtering(site, site.Out("Output")); }
Count TransposedConv(const Site& site) { return Filtering(site, site.In("Input")); }

// Each row of the input meets each matrix of weights once.
Count RowsTimesWeights(const Site& site) {
  std::vector<Operand> weights;
  for (const auto& slot : site.node.inputs) {
    if (slot.name.find("Weight") == std::string::npos && slot.name != "Filter") continue;
    for (const ValueId value : slot.values) weights.emplace_back(site.graph, value);
  }
  return [weights = std::move(weights), x = site.In("Input", "X")](const Frame& f) {
    double size = 0;
    for (const Operand& weight : weights) size += weight(f).rank() == 2 ? Size(weight(f)) : 0;
    return Rows(x(f)) * size;
  };
}

// Two products over all positions, after the projection if the node has one. Ragged input is not
// counted beyond that.
Count Attention(const Site& site) {
  const bool projects = !site.node.inputs["W"].empty();
  return [projects, w = site.In("W"), out = site.Out("Out")](const Frame& f) {
    const double length = out(f).rank() > 2 ? static_cast<double>(out(f)[1]) : 0;
    return 2 * length * Size(out(f)) + (projects ? Rows(out(f)) * Size(w(f)) : 0);
  };
}

// conv_chain_op.cc describes the node.
struct ChainPart {
  template <typename T>
  T Get(const char* name, const T& fallback) const {
    return site.node.attributes.Get<T>(name + suffix, fallback);
  }

  const Site& site;
  std::string suffix;
};

struct ChainTerm {
  explicit ChainTerm(const ChainPart& part)
      : image(part.site.In("Input" + part.suffix)),
        repeat(part.Get<Ints>("repeat", {1, 1})),
        first_axis(part.Get("planar", false) ? 2 : 1) {}

  Operand image;
  Ints repeat;
  int first_axis;
};

struct ChainLayer {
  static constexpr int kTransposedKind = 2;

  explicit ChainLayer(const ChainPart& part)
      : filter(part.site.In("Filter" + part.suffix)),
        window(part.Get<Ints>("window", {0, 0})),
        strides(part.Get<Ints>("strides", {1, 1})),
        dilations(part.Get<Ints>("dilations", {1, 1})),
        paddings(part.Get<Ints>("paddings", {0, 0, 0, 0})),
        same_padding(part.Get("same_padding", false)),
        transposed(part.Get("kind", 0) == kTransposedKind) {}

  int64_t OutputSize(size_t axis, int64_t size, int64_t taps) const {
    if (transposed) return size * taps;
    if (same_padding) return CeilDiv(size, strides[axis]);
    const int64_t padded = size + paddings[2 * axis] + paddings[2 * axis + 1];
    return (padded - dilations[axis] * (taps - 1) - 1) / strides[axis] + 1;
  }

  Operand filter;
  Ints window;  // of a pooling layer, which has no filter
  Ints strides;
  Ints dilations;
  Ints paddings;
  bool same_padding;
  bool transposed;
};

template <typename Part>
std::vector<Part> PartsOf(const Site& site, const char* count) {
  const int size = site.node.attributes.Get(count, 0);
  std::vector<Part> parts;
  parts.reserve(std::max(size, 0));
  for (int i = 0; i < size; ++i) parts.emplace_back(ChainPart{site, fmt::format(".{}", i)});
  return parts;
}

Count ConvChain(const Site& site) {
  return [terms = PartsOf<ChainTerm>(site, "terms"), layers = PartsOf<ChainLayer>(site, "layers"),
          out = site.Out("Out")](const Frame& f) {
    Shape plane = {0, 0};
    for (const ChainTerm& term : terms) {
      for (const int axis : {0, 1}) {
        plane[axis] =
            std::max(plane[axis], term.image(f)[term.first_axis + axis] * term.repeat[axis]);
      }
    }
    double total = 0;
    for (const ChainLayer& layer : layers) {
      const Shape& filter = layer.filter(f);
      const bool pools = filter.rank() == 0;
      const Shape taps = pools ? Shape(layer.window) : filter.Slice(2, 4);
      const Shape next = {layer.OutputSize(0, plane[0], taps[0]),
                          layer.OutputSize(1, plane[1], taps[1])};
      if (!pools) total += Size(layer.transposed ? plane : next) * Size(filter);
      plane = next;
    }
    return static_cast<double>(out(f)[0]) * total;
  };
}

struct Rule {
  std::string_view type;
  Count (*count)(const Site&);
};

constexpr Rule kRules[] = {
    {"mul", Fc},
    {"fc", Fc},
    {"fc_softmax", Fc},
    {"matmul", Matmul},
    {"matmul_v2", Matmul},
    {"multihead_matmul", Attention},
    {"self_attention", Attention},
    {"conv2d", Conv},
    {"conv3d", Conv},
    {"depthwise_conv2d", Conv},
    {"conv2d_transpose", TransposedConv},
    {"conv3d_transpose", TransposedConv},
    {"depthwise_conv2d_transpose", TransposedConv},
    {"conv_chain", ConvChain},
    {"sequence_conv", RowsTimesWeights},
    {"gru", RowsTimesWeights},
    {"gru_unit", RowsTimesWeights},
    {"fusion_gru", RowsTimesWeights},
    {"bidirectional_gru", RowsTimesWeights},
    {"lstm", RowsTimesWeights},
    {"lstmp", RowsTimesWeights},
    {"fusion_lstm", RowsTimesWeights},
    {"rnn", RowsTimesWeights},
};

constexpr std::string_view kPickers[] = {"fused_embedding_eltwise_layernorm",
                                         "gather",
                                         "lookup_layer_norm",
                                         "lookup_pool",
                                         "lookup_table",
                                         "lookup_table_v2",
                                         "shape",
                                         "slice"};

double Bytes(const Tensor& tensor) {
  return tensor.defined() ? static_cast<double>(tensor.bytes()) : 0;
}

}  // namespace

WorkMeter::WorkMeter(const Graph& graph, const Node& node)
    : picks_(std::find(std::begin(kPickers), std::end(kPickers), node.type) != std::end(kPickers)) {
  for (const Rule& rule : kRules) {
    if (rule.type == node.type) multiply_adds_ = rule.count({graph, node});
  }
  for (const auto& slot : node.inputs) {
    for (const ValueId id : slot.values) {
      const Value& value = graph.values[id];
      if (value.constant.defined()) {
        parameter_bytes_.push_back(Bytes(value.constant));
      } else if (value.kind == ValueKind::kTensor) {
        inputs_.push_back({id});
      }
    }
  }
  for (const auto& slot : node.outputs) {
    for (const ValueId id : slot.values) {
      if (graph.values[id].kind == ValueKind::kTensor) outputs_.push_back({id});
    }
  }
}

Profiler::Work WorkMeter::Measure(const Frame& frame) const {
  double written = 0;
  for (const Input output : outputs_) {
    const auto shares = [&](Input input) { return frame[input].Overlaps(frame[output]); };
    if (std::none_of(inputs_.begin(), inputs_.end(), shares)) written += Bytes(frame[output]);
  }
  // A node that writes nothing has only made views.
  const double most = picks_ || written == 0 ? written : INFINITY;
  double read = 0;
  for (const Input input : inputs_) read += std::min(most, Bytes(frame[input]));
  for (const double bytes : parameter_bytes_) read += std::min(most, bytes);
  return {.flops = multiply_adds_ ? 2 * multiply_adds_(frame) : 0, .bytes = read + written};
}

}  // namespace scull
