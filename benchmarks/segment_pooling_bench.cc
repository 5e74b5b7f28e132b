#include "paddle/fluid/operators/math/segment_pooling.h"

#include <vector>

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// Shapes are segments x mean length x width.
template <math::SequencePoolType kType>
void Pool(State& state, const Shape& shape) {
  const Tensor x = RandomRagged(shape[0], shape[1], shape[2]);
  std::vector<int64_t> segments;
  for (int64_t i = 0; i < shape[0]; ++i) segments.resize(x.lod()[0][i + 1], i);
  const Tensor ids = Tensor::Borrow(segments.data(), {x.dim(0)}).CopyTo(context(), x.place());
  Tensor out;
  const math::SegmentPoolFunctor<Context> pool({.type = kType});
  const auto call = [&] { pool(context(), x, ids, &out); };
  call();
  Measure(state, {.bytes = x.bytes() + ids.bytes() + out.bytes()}, call);
}

const Benchmark kMean("segment_mean", Pool<math::SequencePoolType::kAverage>,
                      {{4000, 8, 32}, {16, 5000, 64}});
const Benchmark kMax("segment_max", Pool<math::SequencePoolType::kMax>, {{4000, 8, 32}});

}  // namespace
}  // namespace scull::bench
