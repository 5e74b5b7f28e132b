// Internal: softmax and its gradient, along rows or down columns.
#pragma once

#include <cstdint>

#include "paddle/fluid/operators/math/detail/softmax.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

using detail::SoftmaxArrays;

// The elements that stay in the first-level cache from one step to the next.
inline constexpr int64_t kSoftmaxTile = 2048;
// The most columns that down_columns takes at once.
inline constexpr int64_t kSoftmaxStrip = 512;

// A part of a row: its maximum, at least the lowest finite number, and the sum of e^(x - max).
struct SoftmaxMoments {
  double max;
  double sum;
};

template <typename T>
struct SoftmaxKernels {
  struct Pass {
    // Each packed row is a line.
    void (*along_rows)(bool log, SoftmaxArrays<T> arrays, int64_t rows, int64_t columns);
    // Each column is a line.
    void (*down_columns)(bool log, SoftmaxArrays<T> arrays, int64_t rows, int64_t columns,
                         int64_t stride);
  };
  Pass forward;
  Pass backward;

  // The forward pass over a part of a row, before and after the whole row's moments are known.
  SoftmaxMoments (*begin_part)(bool log, SoftmaxArrays<T> arrays, int64_t count);
  void (*finish_part)(bool log, SoftmaxArrays<T> arrays, int64_t count, SoftmaxMoments part,
                      SoftmaxMoments row);

  static const SoftmaxKernels& For(Isa isa);
};

}  // namespace scull::math::jit
