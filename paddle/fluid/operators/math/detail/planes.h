// Internal: images of either layout and any rank as one kind of array, [planes, D, H, W, channels].
// A channels-first image is C planes of one channel, and a channels-last one is one plane of C.
#pragma once

#include <algorithm>
#include <limits>

#include "paddle/fluid/framework/argument_check.h"
#include "paddle/fluid/operators/math/im2col.h"
#include "paddle/fluid/platform/gpu/host_device.h"

namespace scull::math::detail {

// The most pixels of a plane, so that a position within it is an int32.
inline constexpr int64_t kMostPixels = std::numeric_limits<int32_t>::max();

// A shape of rank 3 or more, taken apart.
struct Planes {
  Planes(const Shape& shape, ImageLayout layout)
      : channels_last(layout == ImageLayout::kNhwc),
        count(shape.Product(0, channels_last ? 1 : 2)),
        channels(channels_last ? shape.back() : 1),
        sides(channels_last ? shape.Slice(1, shape.rank() - 1) : shape.Slice(2, shape.rank())),
        outer(shape.Slice(0, channels_last ? 1 : 2)) {}

  // The same images with other sides.
  Shape With(const Shape& other) const {
    return channels_last ? outer.Append(other).Append({channels}) : outer.Append(other);
  }

  bool channels_last;
  int64_t count;
  int64_t channels;
  Shape sides;
  Shape outer;
};

inline void CheckSides(const char* functor, const Shape& sides) {
  int64_t pixels = 1;
  for (const int64_t side : sides) {
    SCULL_ENFORCE(side >= 0 && side <= kMostPixels / pixels,
                  "{}: a plane must have from 0 to {} pixels, got {}", functor, kMostPixels, sides);
    pixels *= std::max<int64_t>(side, 1);
  }
}

// Pixels may lie apart only where they are the tensor's rows.
inline ArgumentCheck::Rules PixelRules(ImageLayout layout) {
  return {.strided = layout == ImageLayout::kNhwc};
}

// A tensor's matrix, with a row for each pixel of every plane.
template <typename T>
Matrix<T> Pixels(Matrix<T> rows, int64_t channels) {
  return rows.columns == channels ? rows : Matrix<T>{rows.data, rows.rows * rows.columns, 1, 1};
}

// Takes the last coordinate off a flat index. Dividing 32 bits is several times faster.
SCULL_HOST_DEVICE inline int64_t PopCoordinate(int64_t& index, int64_t size) {
  const int64_t whole = index;
  index = (whole | size) >> 32 == 0 ? static_cast<uint32_t>(whole) / static_cast<uint32_t>(size)
                                    : whole / size;
  return whole - index * size;
}

// [begin, end) along an axis.
struct Interval {
  constexpr int64_t size() const { return end - begin; }

  int64_t begin;
  int64_t end;
};

}  // namespace scull::math::detail
