#include "paddle/fluid/operators/math/im2col.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

using enum math::ColumnFormat;
using enum math::ImageLayout;

enum Direction { kForward, kBackward };

// Shapes are N x C x H x W x kernel x stride, with a padding of half the kernel.
template <Direction kDirection, math::ColumnFormat kFormat, math::ImageLayout kLayout = kNchw>
void Windows(State& state, const Shape& shape) {
  const int64_t pad = shape[4] / 2;
  const math::Im2ColOptions options = {.kernel = {shape[4], shape[4]},
                                       .stride = {shape[5], shape[5]},
                                       .padding = {pad, pad, pad, pad},
                                       .format = kFormat,
                                       .layout = kLayout};
  const Shape dims =
      kLayout == kNchw ? shape.Slice(0, 4) : Shape{shape[0], shape[2], shape[3], shape[1]};
  Tensor images = RandomTensor(dims);
  Tensor columns;
  const math::Im2ColFunctor<Context> im2col(options);
  const math::Col2ImFunctor<Context> col2im(options);
  im2col(context(), images, /*sizes=*/nullptr, &columns);
  Measure(state, {.bytes = images.bytes() + columns.bytes()}, [&] {
    if (kDirection == kForward) {
      im2col(context(), images, /*sizes=*/nullptr, &columns);
    } else {
      col2im(context(), columns, dims, /*sizes=*/nullptr, &images);
    }
  });
}

const Shape kOneImage = {1, 32, 56, 56, 3, 1};
const Shape kBatch = {32, 32, 56, 56, 3, 1};
const Shape kSmallPlanes = {32, 256, 14, 14, 3, 1};
const Shape kStem = {16, 3, 224, 224, 7, 2};

const Benchmark kIm2Col("im2col", Windows<kForward, kCfo>,
                        {kOneImage, kBatch, kSmallPlanes, kStem});
const Benchmark kCol2Im("col2im", Windows<kBackward, kCfo>,
                        {kOneImage, kBatch, kSmallPlanes, kStem});
const Benchmark kIm2ColNhwc("im2col_nhwc", Windows<kForward, kCfo, kNhwc>, {kBatch});
const Benchmark kCol2ImNhwc("col2im_nhwc", Windows<kBackward, kCfo, kNhwc>, {kBatch});
const Benchmark kIm2Row("im2col_ocf", Windows<kForward, kOcf>, {kOneImage, kBatch});
const Benchmark kRow2Im("col2im_ocf", Windows<kBackward, kOcf>, {kBatch});
const Benchmark kIm2RowNhwc("im2col_ocf_nhwc", Windows<kForward, kOcf, kNhwc>, {kBatch});

}  // namespace
}  // namespace scull::bench
