// Internal.
#pragma once

#include <cstddef>
#include <cstdint>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

// Tiles have a multiple of this many lines, and read all the pixels that those would need.
inline constexpr int64_t kDepthwiseLineStep = 4;

// The memory that the next call will need.
struct Lookahead {
  const std::byte* results = nullptr;
  size_t bytes = 0;
  const std::byte* pixels = nullptr;
  size_t pixel_bytes = 0;
  size_t spread = 1;  // pixels for each result
};

// A plane with its padding written out, in which a tap's pixels for a line of windows are
// neighbours. Distances are in elements, and whole vectors are read.
template <typename T>
struct PaddedPlane {
  const T* pixels;
  int64_t pitch;
  const int64_t* tap_offsets;
  int kernel_height;
  int kernel_width;
  int stride;    // in lines
  int dilation;  // likewise
  Lookahead next;
};

// Element (row, i) lies at data + row * stride + i * step.
template <typename T>
struct SteppedRows {
  T* data;
  int64_t stride;
  int64_t step;
};

// Structs go by reference: a copy would wait for all earlier stores, which may have missed the
// cache.
template <typename T>
struct DepthwiseConvKernels {
  // Copies rows. It may write up to a vector of zeros after each.
  void (*copy_rows)(const Matrix<const T>& rows, T* to, int64_t to_stride);
  // Tap i has the weight weights[i * weight_step].
  void (*convolve)(const PaddedPlane<T>& plane, const T* weights, int64_t weight_step,
                   const Matrix<T>& y);
  // c += a b, row after row.
  void (*multiply_add)(int64_t rows, int64_t length, SteppedRows<const T> a, SteppedRows<const T> b,
                       SteppedRows<T> c);
  int64_t lanes;

  static const DepthwiseConvKernels& For(Isa isa);
};

}  // namespace scull::math::jit
