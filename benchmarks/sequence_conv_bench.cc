#include "paddle/fluid/operators/math/sequence_conv.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// Shapes are sequences x mean length x width x the length of a centred window x outputs.
void Convolve(State& state, const Shape& shape) {
  const auto length = static_cast<int>(shape[3]);
  const Tensor x = RandomRagged(shape[0], shape[1], shape[2]);
  const math::SequenceConvFilter filter(context(), RandomTensor({length * shape[2], shape[4]}));
  Tensor out;
  const math::SequenceConvFunctor<Context> convolve({.start = -length / 2, .length = length});
  Measure(state, {.flops = 2 * x.numel() * length * shape[4]},
          [&] { convolve(context(), x, filter, /*padding=*/nullptr, &out); });
}

const Benchmark kConvolve("sequence_conv", Convolve,
                          {{64, 30, 128, 3, 128}, {1, 30, 128, 3, 128}, {32, 50, 300, 5, 512}});

}  // namespace
}  // namespace scull::bench
