#include "paddle/fluid/operators/math/gru_compute.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// Shapes are sequences x mean length x units. A whole layer, whose input is as wide as its state.
math::GruParameters Layer(int64_t units) {
  const auto small = [](const Shape& shape) {
    return RandomTensor(shape, DataType::kFloat32, -0.1, 0.1);
  };
  return {small({units, 3 * units}), small({3 * units}), small({units, 3 * units})};
}

int64_t LayerFlops(const Shape& shape) { return 12 * shape.numel() * shape[2]; }

void Forward(State& state, const Shape& shape) {
  const Tensor x = RandomRagged(shape[0], shape[1], shape[2]);
  const math::GruWeights weights(context(), Layer(shape[2]));
  Tensor hidden;
  const math::GruFunctor<Context> gru;
  Measure(state, {.flops = LayerFlops(shape)},
          [&] { gru(context(), x, weights, nullptr, &hidden); });
}

void Bidirectional(State& state, const Shape& shape) {
  const Tensor x = RandomRagged(shape[0], shape[1], shape[2]);
  const math::GruWeights forward(context(), Layer(shape[2]));
  const math::GruWeights backward(context(), Layer(shape[2]));
  Tensor hidden;
  const math::BidirectionalGruFunctor<Context> gru;
  Measure(state, {.flops = 2 * LayerFlops(shape)},
          [&] { gru(context(), x, forward, backward, &hidden); });
}

// Of the recurrence alone, without the input's projection.
void Gradient(State& state, const Shape& shape) {
  const math::GruParameters layer = Layer(shape[2]);
  const Tensor x = RandomRagged(shape[0], shape[1], shape[2]);
  Tensor hidden, gates, d_input, d_weight, d_bias;
  math::GruFunctor<Context>()(context(), x, layer, nullptr, &hidden, &gates);
  const Tensor d_hidden = RandomTensor(hidden.shape());
  const math::GruGradFunctor<Context> gradient;
  Measure(state, {.flops = LayerFlops(shape)}, [&] {
    gradient(context(), layer.weight, nullptr, hidden, gates, d_hidden,
             {&d_input, &d_weight, &d_bias});
  });
}

const Benchmark kForward("gru", Forward, {{1, 30, 128}, {64, 30, 128}, {64, 30, 512}});
const Benchmark kBidirectional("bidirectional_gru", Bidirectional, {{1, 30, 96}, {64, 30, 96}});
const Benchmark kGradient("gru_grad", Gradient, {{64, 30, 128}});

}  // namespace
}  // namespace scull::bench
