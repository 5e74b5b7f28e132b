#include "paddle/fluid/operators/math/where.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// A causal mask, which all heads share.
void MaskScores(State& state, const Shape& shape) {
  const int64_t length = shape.back();
  Tensor causal(DataType::kBool, {length, length});
  for (int64_t i = 0; i < causal.numel(); ++i) causal.data<bool>()[i] = i % length <= i / length;
  const Tensor mask = causal.CopyTo(context(), context().place());
  const Tensor scores = RandomTensor(shape);
  const Tensor fill = RandomTensor({1});
  Tensor out;
  const math::WhereFunctor<Context> where;
  Measure(state, {.bytes = 2 * scores.bytes()},
          [&] { where(context(), mask, scores, fill, &out); });
}

const Benchmark kMask("where", MaskScores, {{1, 12, 128, 128}, {8, 12, 512, 512}});

}  // namespace
}  // namespace scull::bench
