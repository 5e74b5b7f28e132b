// Internal: what the devices share of im2col.
#pragma once

#include <algorithm>

#include "paddle/fluid/operators/math/im2col.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math::detail {

// Some pixels, windows or taps along one axis.
struct IndexRange {
  constexpr int size() const { return end - begin; }

  int begin;
  int end;
};

// The i of `among` for which origin + i * step is one of `pixels`.
inline IndexRange Landing(IndexRange pixels, int64_t origin, int step, IndexRange among) {
  const auto first_from = [&](int pixel) {
    const int64_t distance = std::max<int64_t>(pixel - origin, 0);
    const int64_t index = step == 1 ? distance : CeilDiv(distance, step);
    return static_cast<int>(std::clamp<int64_t>(index, among.begin, among.end));
  };
  return {first_from(pixels.begin), first_from(pixels.end)};
}

// How windows slide along the height or the width.
struct WindowAxis {
  // The pixel that a tap of a window reads, which may be outside the image.
  constexpr int Pixel(int window, int tap) const { return window * stride - pad + tap * dilation; }
  constexpr bool Contains(int pixel) const { return pixel >= 0 && pixel < size; }

  // Those of `among` whose `tap` reads one of `pixels`.
  IndexRange WindowsReading(IndexRange pixels, int tap, IndexRange among) const {
    return Landing(pixels, Pixel(0, tap), stride, among);
  }
  // The taps of `window` that read one of `pixels`.
  IndexRange TapsReading(IndexRange pixels, int window) const {
    return Landing(pixels, Pixel(window, 0), dilation, {0, kernel});
  }

  int size;
  int kernel;
  int stride;
  int dilation;
  int pad;  // before the first pixel
  int windows;
  int64_t step;  // elements from one pixel to the next
};

// The windows of one image.
struct WindowGrid {
  int64_t first;  // how many all earlier images have
  int height;
  int width;
};

struct WindowGeometry {
  constexpr int taps() const { return y.kernel * x.kernel; }
  constexpr int window_size() const { return channels * taps(); }
  constexpr int64_t image_size() const { return int64_t{y.size} * x.size * channels; }
  constexpr WindowGrid GridOf(int64_t image) const {
    if (grids != nullptr) return grids[image];
    return {image * y.windows * x.windows, y.windows, x.windows};
  }

  ColumnFormat format;
  int channels;
  int64_t images;
  int64_t channel_step;
  WindowAxis y;
  WindowAxis x;
  int64_t most_windows;  // of any image
  // Where images have sizes of their own, a grid for each, which replaces the axes' `windows`.
  const WindowGrid* grids = nullptr;
};

// The grids are on the host, and the output is not empty.
void Im2Col(const CpuContext& context, const WindowGeometry& geometry, const Tensor& images,
            Tensor* columns);
void Im2Col(const GpuContext& context, const WindowGeometry& geometry, const Tensor& images,
            Tensor* columns);

void Col2Im(const CpuContext& context, const WindowGeometry& geometry, const Tensor& columns,
            Tensor* images);
void Col2Im(const GpuContext& context, const WindowGeometry& geometry, const Tensor& columns,
            Tensor* images);

}  // namespace scull::math::detail
