// Public: the usual layers, each a few operators and their parameters in a GraphBuilder.
//
// A layer called NAME has the parameters NAME.w and NAME.b, unless it says otherwise. Layers of one
// name share them. Sequences are rows with offsets; ids and labels are int64 [rows, 1].
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "paddle/fluid/inference/graph_builder.h"

namespace scull::layers {

struct Weights {
  std::string name;                                 // by default a new one, such as fc_0
  Initializer initializer = Initializer::Xavier();  // biases start at zero
};

// Ids [..., 1] or [...] give [..., width]. With `is_sparse` the gradient of the table, NAME.w,
// holds only the rows that were read.
Var Embedding(GraphBuilder& graph, const Var& ids, int64_t vocabulary, int64_t width,
              const Weights& weights = {}, bool is_sparse = false);

// x w + b, over the last dimension.
Var Fc(GraphBuilder& graph, const Var& x, int64_t width, const Weights& weights = {},
       bool bias = true);

struct Recurrence {
  bool reverse = false;
  // [sequences, width] each; zeros by default. Only an LSTM has a cell.
  std::optional<Var> initial_hidden;
  std::optional<Var> initial_cell;
};

// Sequences [rows, any] give the hidden states [rows, width]. These project their input themselves,
// by NAME.input.w.
Var Gru(GraphBuilder& graph, const Var& x, int64_t width, const Weights& weights = {},
        const Recurrence& recurrence = {});
Var Lstm(GraphBuilder& graph, const Var& x, int64_t width, const Weights& weights = {},
         const Recurrence& recurrence = {});
// One step, from x [batch, any] and hidden [batch, width] to the next hidden state. Under the name
// of a Gru it is a step of that layer.
Var GruUnit(GraphBuilder& graph, const Var& x, const Var& hidden, const Weights& weights = {});

struct Window {
  int64_t size = 3;
  int64_t stride = 1;
  int64_t padding = 0;
};

// Images are [batch, channels, height, width].
Var Conv2d(GraphBuilder& graph, const Var& x, int64_t channels, const Window& window = {},
           const Weights& weights = {}, int64_t groups = 1, bool bias = true);
// `type` is "max" or "avg".
Var Pool2d(GraphBuilder& graph, const Var& x, const std::string& type, const Window& window);

// These two are added in their inference modes, and a trainer switches them. Batch norm is over
// dimension 1, and also has NAME.mean and NAME.variance.
Var BatchNorm(GraphBuilder& graph, const Var& x, const std::string& name = {},
              double momentum = 0.9, double epsilon = 1e-5);
Var Dropout(GraphBuilder& graph, const Var& x, double probability);

// Over the last dimension.
Var LayerNorm(GraphBuilder& graph, const Var& x, const std::string& name = {},
              double epsilon = 1e-5);
Var Softmax(GraphBuilder& graph, const Var& x);

// "relu", "tanh", "sigmoid", "gelu" or any other operator from X to Out.
Var Activation(GraphBuilder& graph, const Var& x, const std::string& type);
// Broadcasts as NumPy does.
Var Add(GraphBuilder& graph, const Var& x, const Var& y);
Var Concat(GraphBuilder& graph, const std::vector<Var>& parts, int64_t axis = -1);
// One row for each sequence. `type` is "sum", "average", "sqrt", "max", "first" or "last".
Var SequencePool(GraphBuilder& graph, const Var& x, const std::string& type);
// Of all elements.
Var Mean(GraphBuilder& graph, const Var& x);

// The loss of each row.
Var SoftmaxWithCrossEntropy(GraphBuilder& graph, const Var& logits, const Var& labels);
// The same, with the classes as the leaves of a complete binary tree.
Var HierarchicalSigmoid(GraphBuilder& graph, const Var& x, const Var& labels, int64_t classes,
                        const Weights& weights = {}, bool is_sparse = false);

// The loss of each sequence, and the best tag of each row. They share the parameter called
// `transition`, [tags + 2, tags], which may be one of a loaded model.
Var LinearChainCrf(GraphBuilder& graph, const Var& emissions, const Var& labels,
                   const std::string& transition = "crf.w");
Var CrfDecoding(GraphBuilder& graph, const Var& emissions, const std::string& transition = "crf.w");

}  // namespace scull::layers
