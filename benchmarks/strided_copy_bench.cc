#include "paddle/fluid/operators/math/strided_copy.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

void Copy(State& state, const Tensor& x, const math::StridedView& view, int64_t passes) {
  Tensor y;
  const math::StridedCopyFunctor<Context> copy(view);
  Measure(state, {.bytes = passes * view.shape.numel() * SizeOf(x.dtype())},
          [&] { copy(context(), x, &y); });
}

// The middle half of each row.
void Slice(State& state, const Shape& shape) {
  Copy(state, RandomTensor(shape), {{shape[0], shape[1] / 2}, {shape[1], 1}, shape[1] / 4}, 2);
}

// A column, repeated across.
void Expand(State& state, const Shape& shape) {
  Copy(state, RandomTensor({shape[0]}), {shape, {1, 0}}, 1);
}

const Benchmark kSlice("strided_slice", Slice, {{4096, 2304}, {262144, 32}});
const Benchmark kExpand("strided_expand", Expand, {{512, 3136}, {65536, 64}});

}  // namespace
}  // namespace scull::bench
