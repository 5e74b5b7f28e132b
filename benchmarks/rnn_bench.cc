#include "paddle/fluid/operators/math/rnn.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

using math::RnnCell;

// A shape is steps x sequences x input width x units x directions. The directions share weights.
struct Layer {
  Layer(RnnCell cell, const Shape& shape)
      : options{cell, shape[4] == 2}, x(RandomTensor({shape[0], shape[1], shape[2]})) {
    const int64_t rows = (cell == RnnCell::kLstm ? 4 : 3) * shape[3];
    input_weight = RandomTensor({rows, shape[2]}, DataType::kFloat32, -0.05, 0.05);
    hidden_weight = RandomTensor({rows, shape[3]}, DataType::kFloat32, -0.05, 0.05);
    bias = RandomTensor({rows});
    parameters.assign(shape[4], {&input_weight, &hidden_weight, &bias, &bias});
    flops = 2 * x.rows() * rows * (shape[2] + shape[3]) * shape[4];
  }

  math::RnnOptions options;
  Tensor x, input_weight, hidden_weight, bias;
  std::vector<math::RnnParameters> parameters;
  int64_t flops;
};

template <RnnCell kCell>
void Forward(State& state, const Shape& shape) {
  const Layer layer(kCell, shape);
  const math::RnnWeights weights(context(), layer.options, layer.parameters);
  const math::RnnFunctor<Context> rnn(layer.options);
  Tensor y;
  Measure(state, {.flops = layer.flops}, [&] { rnn(context(), {layer.x}, weights, {&y}); });
}

template <RnnCell kCell>
void Backward(State& state, const Shape& shape) {
  const Layer layer(kCell, shape);
  Tensor y, saved;
  math::RnnFunctor<Context>(layer.options)(context(), {layer.x}, layer.parameters, {&y}, &saved);
  Tensor d_x, d_input_weight, d_hidden_weight;
  const math::RnnTensors<Tensor> d_parameters = {&d_input_weight, &d_hidden_weight};
  const math::RnnGradFunctor<Context> gradient(layer.options);
  Measure(state, {.flops = 2 * layer.flops}, [&] {
    gradient(context(), {layer.x}, layer.parameters, saved, {&y},
             {.x = &d_x, .parameters = {&d_parameters, 1}});
  });
}

const Benchmark kLstm(
    "rnn_lstm", Forward<RnnCell::kLstm>,
    {{80, 6, 96, 48, 2}, {80, 1, 96, 48, 2}, {50, 1, 128, 128, 1}, {30, 64, 128, 128, 1}});
const Benchmark kGru("rnn_gru", Forward<RnnCell::kGru>,
                     {{50, 1, 128, 128, 1}, {30, 64, 128, 128, 1}});
const Benchmark kLstmGrad("rnn_lstm_grad", Backward<RnnCell::kLstm>, {{30, 64, 128, 128, 1}});
const Benchmark kGruGrad("rnn_gru_grad", Backward<RnnCell::kGru>, {{30, 64, 128, 128, 1}});

}  // namespace
}  // namespace scull::bench
