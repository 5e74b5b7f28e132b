#include "paddle/fluid/operators/math/global_norm.h"

#include <array>

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

void Norm(State& state, const Shape& shape) {
  const Tensor gradient = RandomTensor(shape);
  Measure(state, {.bytes = gradient.bytes()},
          [&] { math::GlobalNormFunctor<Context>()(context(), {.dense = std::array{&gradient}}); });
}

const Benchmark kNorm("global_norm", Norm, {{128, 384}, {4096, 4096}});

}  // namespace
}  // namespace scull::bench
