#include "paddle/fluid/operators/math/lstm_compute.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// A shape is sequences x mean length x units, and then the width of a projection if there is one.
struct Layer {
  explicit Layer(const Shape& shape) : input(RandomRagged(shape[0], shape[1], 4 * shape[2])) {
    const auto weights = [](const Shape& dims) {
      return RandomTensor(dims, DataType::kFloat32, -0.05, 0.05);
    };
    const int64_t size = shape[2];
    parameters = {.weight = weights({shape.back(), 4 * size}),
                  .bias = weights({7 * size}),
                  .peepholes = true};
    flops = 2 * input.dim(0) * parameters.weight.numel();
    if (shape.rank() > 3) {
      parameters.projection_weight = weights({size, shape.back()});
      flops += 2 * input.dim(0) * parameters.projection_weight.numel();
    }
  }

  Tensor input;
  math::LstmParameters parameters;
  int64_t flops;
};

void Forward(State& state, const Shape& shape) {
  const Layer layer(shape);
  const math::LstmWeights weights(context(), layer.parameters);
  const math::LstmFunctor<Context> lstm;
  Tensor hidden;
  Measure(state, {.flops = layer.flops},
          [&] { lstm(context(), layer.input, weights, nullptr, nullptr, &hidden); });
}

void Backward(State& state, const Shape& shape) {
  const Layer layer(shape);
  Tensor hidden, cell, gates;
  math::LstmFunctor<Context>()(context(), layer.input, layer.parameters, nullptr, nullptr, &hidden,
                               &cell, &gates);
  const Tensor d_hidden = RandomTensor(hidden.shape());
  Tensor d_input, d_weight, d_bias, d_projection_weight;
  const math::LstmGradients gradients = {&d_input, &d_weight, &d_bias,
                                         shape.rank() > 3 ? &d_projection_weight : nullptr};
  const math::LstmGradFunctor<Context> gradient;
  Measure(state, {.flops = 2 * layer.flops}, [&] {
    gradient(context(), layer.parameters, nullptr, nullptr, hidden, cell, gates, &d_hidden, nullptr,
             gradients);
  });
}

const Benchmark kLstm("lstm", Forward, {{1, 30, 128}, {64, 30, 32}, {64, 30, 128}, {64, 30, 512}});
const Benchmark kLstmp("lstmp", Forward, {{16, 50, 1024, 256}});
const Benchmark kLstmGrad("lstm_grad", Backward, {{64, 30, 128}});
const Benchmark kLstmpGrad("lstmp_grad", Backward, {{16, 50, 1024, 256}});

}  // namespace
}  // namespace scull::bench
