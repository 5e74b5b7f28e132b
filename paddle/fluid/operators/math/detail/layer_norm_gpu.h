// Internal, for GPU sources: layer normalization of a row by the threads that share threadIdx.y.
//
// A row is whatever has `Load(column)`, which gives a pack in the type of the arithmetic. It is
// read once for each pass; all but the first find it in the cache.
#pragma once

#include <algorithm>

#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/row_launch.h"
#include "paddle/fluid/operators/math/detail/row_moments.h"

namespace scull::math::detail {

template <typename T>
using WidePack = gpu::Pack<gpu::Accumulator<T>, gpu::kPackSize<T>>;

// Launches a kernel that loops over FirstRow() and RowStep(). A thread takes about four packs.
template <typename T, typename Kernel, typename... Arguments>
void LaunchNormRows(const GpuContext& context, Kernel kernel, int64_t rows, int64_t width,
                    Arguments... arguments) {
  const int64_t packs = CeilDiv(width, gpu::kPackSize<T>);
  const int64_t wanted = std::max(CeilDiv(packs, 4), std::min<int64_t>(packs, 8));
  LaunchOverRows(context, kernel, rows, PowerOfTwoFrom(wanted), arguments...);
}

// The pack at `column` of a row of `width`, or `absent` throughout if there is no such row.
template <typename T>
__device__ __forceinline__ WidePack<T> LoadWide(const T* row, int64_t column, int64_t width,
                                                gpu::Accumulator<T> absent = 0) {
  constexpr int N = gpu::kPackSize<T>;
  gpu::Pack<T> narrow = {};
  if (row != nullptr) narrow = LoadUpTo<N>(row + column, width - column);
  WidePack<T> wide;
#pragma unroll
  for (int i = 0; i < N; ++i) wide[i] = row != nullptr ? gpu::Widen(narrow[i]) : absent;
  return wide;
}

template <typename T, typename Row>
__device__ __forceinline__ RowMoments<gpu::Accumulator<T>> MeasureRow(const Row& row, int64_t width,
                                                                      gpu::Accumulator<T> epsilon) {
  using Real = gpu::Accumulator<T>;
  constexpr int64_t N = gpu::kPackSize<T>;
  RowMoments<Real> moments;
  SumPair<Real> sums;
  do {
    sums = {};
    for (int64_t column = threadIdx.x * N; column < width; column += blockDim.x * N) {
      const WidePack<T> z = row.Load(column);
#pragma unroll
      for (int i = 0; i < N; ++i) {
        const Real d = column + i < width ? moments.Deviation(z[i]) : 0;
        sums = sums + SumPair<Real>{d, d * d};
      }
    }
  } while (!moments.Settle(BlockRowReduce(sums, SumPair<Real>{}, gpu::Sum()), width, epsilon));
  return moments;
}

// `scale` and `bias` may be null.
template <typename T, typename Row>
__device__ __forceinline__ void StoreNormalized(const Row& row, int64_t width,
                                                const RowMoments<gpu::Accumulator<T>>& moments,
                                                const T* scale, const T* bias, T* y) {
  constexpr int64_t N = gpu::kPackSize<T>;
  for (int64_t column = threadIdx.x * N; column < width; column += blockDim.x * N) {
    const WidePack<T> z = row.Load(column);
    const WidePack<T> factor = LoadWide(scale, column, width, 1);
    const WidePack<T> shift = LoadWide(bias, column, width);
    gpu::Pack<T> out;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      out[i] = gpu::Narrow<T>(moments.Normalize(z[i]) * factor[i] + shift[i]);
    }
    StoreUpTo(y + column, width - column, out);
  }
}

}  // namespace scull::math::detail
