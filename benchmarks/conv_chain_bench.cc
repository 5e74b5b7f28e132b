#include "paddle/fluid/operators/math/conv_chain.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

using math::ChainLayer;

ChainLayer Layer(ChainLayer::Kind kind, int64_t outs, int64_t ins, int64_t size) {
  const ChainLayer::Axis axis = {.before = size / 2, .after = size / 2};
  return {.kind = kind,
          .filter = RandomTensor({outs, ins, size, size}),
          .axes = {axis, axis},
          .bias = RandomTensor({outs}),
          .nonlinearity = math::Nonlinearity::kHardSwish};
}

// The FLOPs are those of the direct form, so Winograd's can pass the peak.
void Run(State& state, const Shape& image, std::initializer_list<ChainLayer> layers) {
  const Tensor x = RandomTensor({1, image[0], image[1], image[2]});
  const math::ImageTerm input[] = {{&x}};
  const math::ConvChainFunctor chain(context(), layers);
  int64_t weights = 0;
  for (const ChainLayer& layer : layers) weights += layer.filter.numel();
  Tensor y;
  Measure(state, {.flops = 2 * image[0] * image[1] * weights},
          [&] { chain(context(), input, nullptr, &y); });
}

// A shape is height x width x channels x output channels x filter size.
void Dense(State& state, const Shape& shape) {
  Run(state, shape, {Layer(ChainLayer::Kind::kDense, shape[3], shape[2], shape[4])});
}

void Depthwise(State& state, const Shape& shape) {
  Run(state, shape, {Layer(ChainLayer::Kind::kDepthwise, shape[2], 1, shape[4])});
}

void Separable(State& state, const Shape& shape) {
  Run(state, shape,
      {Layer(ChainLayer::Kind::kDepthwise, shape[2], 1, shape[4]),
       Layer(ChainLayer::Kind::kDense, shape[3], shape[2], 1)});
}

const Benchmark kDense("conv_chain_dense", Dense,
                       {{64, 80, 16, 32, 1},
                        {24, 80, 128, 128, 1},
                        {72, 80, 240, 240, 1},
                        {36, 80, 480, 480, 1},
                        {56, 56, 64, 64, 3},
                        {160, 160, 96, 24, 3}});
const Benchmark kDepthwise("conv_chain_depthwise", Depthwise,
                           {{56, 56, 96, 96, 3}, {12, 80, 120, 120, 5}, {72, 80, 240, 240, 5}});
const Benchmark kSeparable("conv_chain_separable", Separable,
                           {{320, 320, 16, 32, 3}, {72, 80, 240, 240, 5}});

}  // namespace
}  // namespace scull::bench
