#include "paddle/fluid/operators/math/ctc_align.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// Sequences x mean length.
void Align(State& state, const Shape& shape) {
  const Tensor ids = RandomRagged(shape[0], shape[1], 1, DataType::kInt64, 0, 4);
  Tensor out;
  const math::CtcAlignFunctor<Context> align;
  Measure(state, {.bytes = ids.bytes()}, [&] { align(context(), ids, nullptr, &out); });
}

const Benchmark kCtcAlign("ctc_align", Align, {{8, 40}, {256, 200}});

}  // namespace
}  // namespace scull::bench
