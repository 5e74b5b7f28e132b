#include "paddle/fluid/inference/layers.h"

#include <cctype>

namespace scull::layers {
namespace {

using Integers = std::vector<int64_t>;

// Makes or shares the parameters of one layer, which have the type of its input.
class Layer {
 public:
  Layer(GraphBuilder& graph, const char* kind, const Weights& weights, DataType dtype)
      : graph_(graph),
        name_(weights.name.empty() ? graph.UnusedName(kind) : weights.name),
        initializer_(weights.initializer),
        dtype_(dtype) {}

  Var Weight(const Shape& shape, const char* suffix = ".w") const {
    return graph_.AddParameter(name_ + suffix, shape, initializer_, dtype_);
  }
  Var Filled(const Shape& shape, double value = 0, const char* suffix = ".b") const {
    return graph_.AddParameter(name_ + suffix, shape, Initializer::Constant(value), dtype_);
  }

 private:
  GraphBuilder& graph_;
  std::string name_;
  Initializer initializer_;
  DataType dtype_;
};

// Adds the layer that `build` describes, or nothing at all.
Var AddLayer(GraphBuilder& graph, const char* kind, const Weights& weights, DataType dtype,
             FunctionRef<Var(const Layer&)> build) {
  try {
    return graph.AllOrNothing([&] { return build(Layer(graph, kind, weights, dtype)); });
  } catch (const Error& error) {
    if (std::string_view(error.what()).starts_with(kind)) throw;
    Fail(error.code(), "{}: {}", kind, error.what());
  }
}

// A dimension that sizes a parameter. A negative axis counts from the end.
int64_t Size(const Var& x, int axis = -1) {
  const int rank = x.shape().rank();
  SCULL_ENFORCE(rank >= 2, "'{}' must have two or more dimensions, got {}", x.name(), x.shape());
  const int64_t size = x.shape()[axis < 0 ? rank + axis : axis];
  SCULL_ENFORCE(size > 0, "dimension {} of '{}' must be known, got {}", axis, x.name(), x.shape());
  return size;
}

// The columns of that many gates.
int64_t Gates(int gates, int64_t width) {
  SCULL_ENFORCE(width > 0 && width <= INT32_MAX, "the width must be in [1, 2^31), got {}", width);
  return gates * width;
}

Var Product(GraphBuilder& graph, const Var& x, const Var& weight) {
  return graph.AddOp("mul", {{"X", {x}}, {"Y", {weight}}},
                     {{"x_num_col_dims", int64_t{x.shape().rank() - 1}}});
}

Var Result(GraphBuilder& graph, const char* type, const GraphBuilder::OpInputs& inputs,
           const GraphBuilder::OpAttributes& attributes, const char* slot) {
  return graph.AddOp(type, inputs, attributes, {OpResult{slot}})[0];
}

GraphBuilder::OpInputs RecurrentInputs(GraphBuilder& graph, const Layer& layer, const Var& x,
                                       int gates, int64_t width) {
  const int64_t columns = Gates(gates, width);
  return {{"Input", {Product(graph, x, layer.Weight({Size(x), columns}, ".input.w"))}},
          {"Weight", {layer.Weight({width, columns})}},
          {"Bias", {layer.Filled({1, columns})}}};
}

Var Transition(const Layer& layer, const Var& emissions) {
  return layer.Weight({Size(emissions) + 2, Size(emissions)}, /*suffix=*/"");
}

}  // namespace

Var Embedding(GraphBuilder& graph, const Var& ids, int64_t vocabulary, int64_t width,
              const Weights& weights, bool is_sparse) {
  return AddLayer(graph, "embedding", weights, DataType::kFloat32, [&](const Layer& layer) {
    const bool ends_in_one = ids.shape().rank() > 1 && ids.shape().back() == 1;
    return graph.AddOp(ends_in_one ? "lookup_table" : "lookup_table_v2",
                       {{"Ids", {ids}}, {"W", {layer.Weight({vocabulary, width})}}},
                       {{"is_sparse", is_sparse}});
  });
}

Var Fc(GraphBuilder& graph, const Var& x, int64_t width, const Weights& weights, bool bias) {
  return AddLayer(graph, "fc", weights, x.dtype(), [&](const Layer& layer) {
    const Var product = Product(graph, x, layer.Weight({Size(x), width}));
    return bias ? Add(graph, product, layer.Filled({width})) : product;
  });
}

Var Gru(GraphBuilder& graph, const Var& x, int64_t width, const Weights& weights,
        const Recurrence& recurrence) {
  return AddLayer(graph, "gru", weights, x.dtype(), [&](const Layer& layer) {
    SCULL_ENFORCE(!recurrence.initial_cell, "it has no cell");
    GraphBuilder::OpInputs inputs = RecurrentInputs(graph, layer, x, /*gates=*/3, width);
    if (recurrence.initial_hidden) inputs["H0"] = {*recurrence.initial_hidden};
    return Result(graph, "gru", inputs, {{"is_reverse", recurrence.reverse}}, "Hidden");
  });
}

Var Lstm(GraphBuilder& graph, const Var& x, int64_t width, const Weights& weights,
         const Recurrence& recurrence) {
  return AddLayer(graph, "lstm", weights, x.dtype(), [&](const Layer& layer) {
    GraphBuilder::OpInputs inputs = RecurrentInputs(graph, layer, x, /*gates=*/4, width);
    const std::optional<Var>& hidden = recurrence.initial_hidden;
    const std::optional<Var>& cell = recurrence.initial_cell;
    const auto zeros_like = [&](const Var& state) {
      return Activation(graph, state, "fill_any_like");
    };
    if (hidden || cell) {  // Paddle takes both or neither
      inputs["H0"] = {hidden ? *hidden : zeros_like(*cell)};
      inputs["C0"] = {cell ? *cell : zeros_like(*hidden)};
    }
    return Result(graph, "lstm", inputs,
                  {{"is_reverse", recurrence.reverse}, {"use_peepholes", false}}, "Hidden");
  });
}

Var GruUnit(GraphBuilder& graph, const Var& x, const Var& hidden, const Weights& weights) {
  return AddLayer(graph, "gru_unit", weights, x.dtype(), [&](const Layer& layer) {
    GraphBuilder::OpInputs inputs = RecurrentInputs(graph, layer, x, /*gates=*/3, Size(hidden));
    inputs["HiddenPrev"] = {hidden};
    return Result(graph, "gru_unit", inputs, {}, "Hidden");
  });
}

Var Conv2d(GraphBuilder& graph, const Var& x, int64_t channels, const Window& window,
           const Weights& weights, int64_t groups, bool bias) {
  return AddLayer(graph, "conv2d", weights, x.dtype(), [&](const Layer& layer) {
    SCULL_ENFORCE(groups > 0 && Size(x, 1) % groups == 0, "{} channels do not make {} groups",
                  Size(x, 1), groups);
    const Var filter = layer.Weight({channels, Size(x, 1) / groups, window.size, window.size});
    Var y = Result(graph, "conv2d", {{"Input", {x}}, {"Filter", {filter}}},
                   {{"strides", Integers(2, window.stride)},
                    {"paddings", Integers(2, window.padding)},
                    {"dilations", Integers(2, 1)},
                    {"groups", groups}},
                   "Output");
    if (!bias) return y;
    return graph.AddOp("elementwise_add", {{"X", {y}}, {"Y", {layer.Filled({channels})}}},
                       {{"axis", int64_t{1}}});
  });
}

Var Pool2d(GraphBuilder& graph, const Var& x, const std::string& type, const Window& window) {
  return graph.AddOp("pool2d", {{"X", {x}}},
                     {{"pooling_type", type},
                      {"ksize", Integers(2, window.size)},
                      {"strides", Integers(2, window.stride)},
                      {"paddings", Integers(2, window.padding)}});
}

Var BatchNorm(GraphBuilder& graph, const Var& x, const std::string& name, double momentum,
              double epsilon) {
  return AddLayer(graph, "batch_norm", {name}, x.dtype(), [&](const Layer& layer) {
    const Shape shape = {Size(x, 1)};
    return Result(graph, "batch_norm",
                  {{"X", {x}},
                   {"Scale", {layer.Filled(shape, 1, ".w")}},
                   {"Bias", {layer.Filled(shape)}},
                   {"Mean", {layer.Filled(shape, 0, ".mean")}},
                   {"Variance", {layer.Filled(shape, 1, ".variance")}}},
                  {{"is_test", true}, {"momentum", momentum}, {"epsilon", epsilon}}, "Y");
  });
}

Var Dropout(GraphBuilder& graph, const Var& x, double probability) {
  return graph.AddOp("dropout", {{"X", {x}}},
                     {{"is_test", true},
                      {"dropout_prob", probability},
                      {"dropout_implementation", std::string("upscale_in_train")}});
}

Var LayerNorm(GraphBuilder& graph, const Var& x, const std::string& name, double epsilon) {
  return AddLayer(graph, "layer_norm", {name}, x.dtype(), [&](const Layer& layer) {
    const Shape shape = {Size(x)};
    return Result(
        graph, "layer_norm",
        {{"X", {x}}, {"Scale", {layer.Filled(shape, 1, ".w")}}, {"Bias", {layer.Filled(shape)}}},
        {{"begin_norm_axis", int64_t{x.shape().rank() - 1}}, {"epsilon", epsilon}}, "Y");
  });
}

Var Softmax(GraphBuilder& graph, const Var& x) {
  return graph.AddOp("softmax", {{"X", {x}}}, {{"axis", int64_t{-1}}});
}

Var Activation(GraphBuilder& graph, const Var& x, const std::string& type) {
  return graph.AddOp(type, {{"X", {x}}});
}

Var Add(GraphBuilder& graph, const Var& x, const Var& y) {
  return graph.AddOp("elementwise_add", {{"X", {x}}, {"Y", {y}}}, {{"axis", int64_t{-1}}});
}

Var Concat(GraphBuilder& graph, const std::vector<Var>& parts, int64_t axis) {
  return graph.AddOp("concat", {{"X", parts}}, {{"axis", axis}});
}

Var SequencePool(GraphBuilder& graph, const Var& x, const std::string& type) {
  std::string upper = type;
  for (char& letter : upper) letter = static_cast<char>(std::toupper(static_cast<uint8_t>(letter)));
  return graph.AddOp("sequence_pool", {{"X", {x}}}, {{"pooltype", upper}});
}

Var Mean(GraphBuilder& graph, const Var& x) { return graph.AddOp("mean", {{"X", {x}}}); }

Var SoftmaxWithCrossEntropy(GraphBuilder& graph, const Var& logits, const Var& labels) {
  return Result(graph, "softmax_with_cross_entropy", {{"Logits", {logits}}, {"Label", {labels}}},
                {}, "Loss");
}

Var HierarchicalSigmoid(GraphBuilder& graph, const Var& x, const Var& labels, int64_t classes,
                        const Weights& weights, bool is_sparse) {
  return AddLayer(graph, "hierarchical_sigmoid", weights, x.dtype(), [&](const Layer& layer) {
    SCULL_ENFORCE(classes >= 2, "it needs two or more classes, got {}", classes);
    return graph.AddOp("hierarchical_sigmoid",
                       {{"X", {x}},
                        {"Label", {labels}},
                        {"W", {layer.Weight({classes - 1, Size(x)})}},
                        {"Bias", {layer.Filled({classes - 1, 1})}}},
                       {{"num_classes", classes}, {"is_sparse", is_sparse}});
  });
}

Var LinearChainCrf(GraphBuilder& graph, const Var& emissions, const Var& labels,
                   const std::string& transition) {
  return AddLayer(graph, "linear_chain_crf", {transition}, emissions.dtype(),
                  [&](const Layer& layer) {
                    return Result(graph, "linear_chain_crf",
                                  {{"Emission", {emissions}},
                                   {"Transition", {Transition(layer, emissions)}},
                                   {"Label", {labels}}},
                                  {}, "LogLikelihood");
                  });
}

Var CrfDecoding(GraphBuilder& graph, const Var& emissions, const std::string& transition) {
  return AddLayer(graph, "crf_decoding", {transition}, emissions.dtype(), [&](const Layer& layer) {
    return Result(graph, "crf_decoding",
                  {{"Emission", {emissions}}, {"Transition", {Transition(layer, emissions)}}}, {},
                  "ViterbiPath");
  });
}

}  // namespace scull::layers
