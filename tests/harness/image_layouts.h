// Lets a reference that knows only channels-first images check every layout.
#pragma once

#include "paddle/fluid/operators/math/im2col.h"
#include "tests/harness/array.h"

namespace scull::test {

struct Arrangement {
  // [N, C, sides...] in this layout.
  Array operator()(const Array& images) const {
    if (layout == math::ImageLayout::kNchw) return images;
    const int64_t channels = images.shape[1];
    const Shape sides = images.shape.Slice(2, images.shape.rank());
    const int64_t pixels = sides.numel();
    Array moved(images.dtype, Shape{images.shape[0]}.Append(sides).Append({channels}));
    for (int64_t i = 0; i < images.size(); ++i) {
      const int64_t plane = i / pixels;
      moved(plane / channels * pixels + i % pixels, plane % channels) = images[i];
    }
    return moved;
  }

  math::ImageLayout layout;
  int64_t gap;  // between pixels
};

inline constexpr Arrangement kArrangements[] = {
    {math::ImageLayout::kNchw, 0}, {math::ImageLayout::kNhwc, 0}, {math::ImageLayout::kNhwc, 4}};

}  // namespace scull::test
