#include "paddle/fluid/operators/math/transpose.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

template <int... kAxes>
void Transpose(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape);
  Tensor y;
  const math::TransposeFunctor<Context> transpose({.axes = {kAxes...}});
  Measure(state, {.bytes = 2 * x.bytes()}, [&] { transpose(context(), x, &y); });
}

const Benchmark kMatrix("transpose", Transpose<1, 0>, {{256, 256}, {4096, 4096}, {5000, 3001}});
const Benchmark kToChannelsLast("transpose_to_nhwc", Transpose<0, 2, 3, 1>,
                                {{32, 256, 56, 56}, {16, 3, 640, 640}});
const Benchmark kHeads("transpose_heads", Transpose<0, 2, 1, 3>, {{32, 512, 12, 64}});

}  // namespace
}  // namespace scull::bench
