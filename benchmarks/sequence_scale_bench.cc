#include "paddle/fluid/operators/math/sequence_scale.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// Shapes are sequences x mean length x width.
void Scale(State& state, const Shape& shape) {
  const Tensor x = RandomRagged(shape[0], shape[1], shape[2]);
  const Tensor scales = RandomTensor({shape[0]});
  Tensor out;
  const math::SequenceScaleFunctor<Context> scale;
  Measure(state, {.bytes = 2 * x.bytes()}, [&] { scale(context(), x, scales, &out); });
}

const Benchmark kScale("sequence_scale", Scale, {{64, 30, 128}, {32, 80, 6625}, {4096, 30, 1}});

}  // namespace
}  // namespace scull::bench
