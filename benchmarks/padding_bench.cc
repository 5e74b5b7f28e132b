#include "paddle/fluid/operators/math/padding.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// Shapes are planes x height x width x channels, so channels-first images have one channel.
template <math::PadMode kMode>
void Pad(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape);
  Tensor out;
  const math::PadFunctor<Context> pad({{0, 1, 1, 0}, {0, 1, 1, 0}, kMode});
  Measure(state, {.bytes = 2 * x.bytes()}, [&] { pad(context(), x, &out); });
}

const Benchmark kConstant("pad_constant", Pad<math::PadMode::kConstant>,
                          {{64, 112, 112, 1}, {1, 112, 112, 64}});
const Benchmark kReflect("pad_reflect", Pad<math::PadMode::kReflect>,
                         {{64, 112, 112, 1}, {1, 112, 112, 64}});

}  // namespace
}  // namespace scull::bench
