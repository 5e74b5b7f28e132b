#include "paddle/fluid/operators/math/vol2col.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

enum Direction { kForward, kBackward };

// Shapes are N x C x D x H x W x kernel x stride, with a padding of half the kernel.
template <Direction kDirection>
void Windows(State& state, const Shape& shape) {
  const math::WindowSlide slide = {shape[6], 1, shape[5] / 2, shape[5] / 2};
  const math::Vol2ColOptions options = {{shape[5], shape[5], shape[5]}, {slide, slide, slide}};
  Tensor volumes = RandomTensor(shape.Slice(0, 5));
  Tensor columns;
  const math::Vol2ColFunctor<Context> vol2col(options);
  const math::Col2VolFunctor<Context> col2vol(options);
  vol2col(context(), volumes, &columns);
  Measure(state, {.bytes = volumes.bytes() + columns.bytes()}, [&] {
    if (kDirection == kForward) {
      vol2col(context(), volumes, &columns);
    } else {
      col2vol(context(), columns, shape.Slice(0, 5), &volumes);
    }
  });
}

const Shape kClip = {1, 16, 8, 28, 28, 3, 1};
const Shape kStridedBatch = {4, 8, 16, 56, 56, 3, 2};

const Benchmark kVol2Col("vol2col", Windows<kForward>, {kClip, kStridedBatch});
const Benchmark kCol2Vol("col2vol", Windows<kBackward>, {kClip, kStridedBatch});

}  // namespace
}  // namespace scull::bench
