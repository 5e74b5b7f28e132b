#include "paddle/fluid/operators/math/fc.h"

#include <numeric>

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// The shape is rows x depth x columns.
void Forward(State& state, const Shape& shape) {
  const Tensor x = RandomTensor({shape[0], shape[1]});
  const Tensor weight = RandomTensor({shape[1], shape[2]});
  const Tensor bias = RandomTensor({shape[2]});
  const math::FcWeights weights(context(), weight, &bias);
  Tensor y;
  const math::FcFunctor<Context> fc({.activation = math::Activation::kRelu});
  Measure(state, {.flops = 2 * shape.numel()}, [&] { fc(context(), x, weights, &y); });
}

void Quantized(State& state, const Shape& shape) {
  const Tensor x = RandomTensor({shape[0], shape[1]});
  Tensor values(DataType::kInt8, {shape[1], shape[2]});
  std::iota(values.data<int8_t>(), values.data<int8_t>() + values.numel(), 0);
  const Tensor bias = RandomTensor({shape[2]});
  const math::FcWeights weights(context(), math::QuantizedWeight{values, RandomTensor({shape[2]})},
                                &bias);
  Tensor y;
  const math::FcFunctor<Context> fc({.activation = math::Activation::kRelu});
  Measure(state, {.flops = 2 * shape.numel()}, [&] { fc(context(), x, weights, &y); });
}

void Gradient(State& state, const Shape& shape) {
  const Tensor x = RandomTensor({shape[0], shape[1]});
  const Tensor weight = RandomTensor({shape[1], shape[2]});
  const Tensor y = RandomTensor({shape[0], shape[2]});
  const Tensor dy = RandomTensor(y.shape());
  Tensor dx, d_weight, d_bias;
  const math::FcGradFunctor<Context> gradient({.activation = math::Activation::kRelu});
  Measure(state, {.flops = 4 * shape.numel()}, [&] {
    gradient(context(), x, weight, y, dy, {&dx, &d_weight, &d_bias});
  });
}

const Benchmark kForward(
    "fc", Forward,
    {{1, 512, 512}, {8, 512, 512}, {48, 192, 288}, {512, 512, 512}, {1024, 1536, 1536}});
const Benchmark kQuantized(
    "fc_int8", Quantized,
    {{1, 512, 512}, {8, 512, 512}, {48, 192, 288}, {512, 512, 512}, {1024, 1536, 1536}});
const Benchmark kGradient("fc_grad", Gradient, {{512, 512, 512}});

}  // namespace
}  // namespace scull::bench
