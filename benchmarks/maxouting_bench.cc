#include "paddle/fluid/operators/math/maxouting.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// Shapes are the input's, and then the size of a group.
template <math::ImageLayout kLayout>
void MaxOut(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape.Slice(0, 4));
  Tensor out;
  const math::MaxOutFunctor<Context> maxout({shape[4], kLayout});
  Measure(state, {.bytes = x.bytes() + x.bytes() / shape[4]}, [&] { maxout(context(), x, &out); });
}

const Benchmark kFirst("maxout_nchw", MaxOut<math::ImageLayout::kNchw>,
                       {{1, 128, 56, 56, 4}, {32, 96, 14, 14, 2}});
const Benchmark kLast("maxout_nhwc", MaxOut<math::ImageLayout::kNhwc>, {{1, 56, 56, 128, 4}});

}  // namespace
}  // namespace scull::bench
