// Internal, for .cu files.
#pragma once

#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/scaled_table.h"

namespace scull::math::detail {

// LoadUpTo, for the floats that a row stands for from `column` on.
template <int N>
__device__ __forceinline__ gpu::Pack<float, N> LoadScaled(ScaledRow row, int64_t column,
                                                          int64_t count = N) {
  gpu::Pack<float, N> floats = {};
  if (row.values == nullptr) return floats;
  const gpu::Pack<int8_t, N> values = LoadUpTo<N>(row.values + column, count);
#pragma unroll
  for (int i = 0; i < N; ++i) floats[i] = static_cast<float>(values[i]) * row.scale;
  return floats;
}

}  // namespace scull::math::detail
