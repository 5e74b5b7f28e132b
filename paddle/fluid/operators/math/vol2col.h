// Public: lays out the sliding windows of volumes as a matrix, and sums such a matrix back.
//
// It is im2col.h with a third axis.
//
//   volumes  [N, C, D, H, W] for ImageLayout::kNchw, and [N, D, H, W, C] for kNhwc
//   columns  [N, C * KD * KH * KW, OD * OH * OW] for both: a column for each window
//
// Tensors are contiguous float32 or float64, and on a GPU float16 or bfloat16. They must not
// overlap, and may be empty. A window's elements, a volume's windows and pixels, and the padded
// sides must each be below 2^31.
#pragma once

#include <array>

#include "paddle/fluid/operators/math/im2col.h"

namespace scull::math {

// Along one axis, tap k of window o reads pixel o * stride - before + k * dilation, or 0 where that
// is outside. There are (size + before + after - dilation * (kernel - 1) - 1) / stride + 1 windows,
// and it is an error if none fits.
struct WindowSlide {
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;
  int64_t after = 0;  // if negative, so many of the last pixels stay unread
};

struct Vol2ColOptions {
  std::array<int64_t, 3> kernel = {1, 1, 1};  // depth, height, width
  std::array<WindowSlide, 3> axes;
  ImageLayout layout = ImageLayout::kNchw;
};

// Copies each window, bit for bit.
template <typename Context>
class Vol2ColFunctor {
 public:
  explicit Vol2ColFunctor(const Vol2ColOptions& options) : options_(options) {}

  void operator()(const Context& context, const Tensor& volumes, Tensor* columns) const;

 private:
  Vol2ColOptions options_;
};

// The gradient of Vol2ColFunctor: each pixel becomes the sum of the elements that were read from
// it, or 0. `shape` is that of the volumes. A pixel's m terms are summed in a fixed order and in
// float32 at the least, to within m / 2 epsilons of the sum of their magnitudes.
template <typename Context>
class Col2VolFunctor {
 public:
  explicit Col2VolFunctor(const Vol2ColOptions& options) : options_(options) {}

  void operator()(const Context& context, const Tensor& columns, const Shape& shape,
                  Tensor* volumes) const;

 private:
  Vol2ColOptions options_;
};

}  // namespace scull::math
