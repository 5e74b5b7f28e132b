#include "paddle/fluid/operators/math/dropout.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

void Dropout(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape);
  Tensor y;
  const math::DropoutFunctor<Context> dropout({.probability = 0.1});
  Measure(state, {.bytes = 2 * x.bytes()}, [&] { dropout(context(), {}, x, &y); });
}

const Benchmark kDropout("dropout", Dropout, {{128, 768}, {4096, 3072}});

}  // namespace
}  // namespace scull::bench
