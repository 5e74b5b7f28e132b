// Internal: sums of rows and of columns, in a fixed order.
#pragma once

#include <cstdint>
#include <span>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

// The kernels take any length, but their error grows with it. Callers cut longer sums into pieces
// of this many rows or columns, and then add up the pieces.
inline constexpr int64_t kSumPieceRows = 128;
inline constexpr int64_t kSumPieceColumns = 4096;

// T is float, double, int32_t or int64_t. An empty sum is 0.
template <typename T>
struct SumKernels {
  // sums[j] = the sum of x[i][j] over all i.
  void (*columns)(Matrix<const T> x, T* sums);
  // The same over the i in `picks`.
  void (*picked_rows)(Matrix<const T> x, std::span<const int64_t> picks, T* sums);
  // sums[i] = the sum of x[i][j] over all j.
  void (*rows)(Matrix<const T> x, T* sums);

  static const SumKernels& For(Isa isa);
};

}  // namespace scull::math::jit
