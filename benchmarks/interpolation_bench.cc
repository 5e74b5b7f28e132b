#include "paddle/fluid/operators/math/interpolation.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

using math::ImageLayout;
using math::Interpolation;

// Shapes are the input's, and then the factor by which it grows.
template <Interpolation kMethod, ImageLayout kLayout>
void Enlarge(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape.Slice(0, 4));
  const int first = kLayout == ImageLayout::kNhwc ? 1 : 2;
  const int64_t factor = shape[4];
  Tensor out;
  const math::InterpolateFunctor<Context> interpolate({.method = kMethod, .layout = kLayout});
  Measure(state, {.bytes = x.bytes() * (1 + factor * factor)}, [&] {
    interpolate(context(), x, {shape[first] * factor}, {shape[first + 1] * factor}, &out);
  });
}

const Benchmark kNearest("nearest_nchw", Enlarge<Interpolation::kNearest, ImageLayout::kNchw>,
                         {{1, 96, 80, 80, 2}, {1, 24, 20, 20, 8}});
const Benchmark kNearestLast("nearest_nhwc", Enlarge<Interpolation::kNearest, ImageLayout::kNhwc>,
                             {{1, 80, 80, 96, 2}, {1, 20, 20, 24, 8}});
const Benchmark kBilinear("bilinear_nchw", Enlarge<Interpolation::kBilinear, ImageLayout::kNchw>,
                          {{1, 64, 64, 64, 2}});
const Benchmark kBilinearLast("bilinear_nhwc",
                              Enlarge<Interpolation::kBilinear, ImageLayout::kNhwc>,
                              {{1, 64, 64, 64, 2}});

}  // namespace
}  // namespace scull::bench
