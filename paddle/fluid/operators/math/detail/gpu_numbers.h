// Internal, for .cu files: arithmetic on packs, in rows of any width and alignment.
#pragma once

#include <bit>
#include <type_traits>

#include "paddle/fluid/framework/data_type.h"
#include "paddle/fluid/platform/gpu/device.h"

namespace scull::math::detail {

// For the launch bounds of kernels that keep many loads in flight. Left to itself, ptxas spills
// their registers to fit more blocks on a multiprocessor.
inline constexpr int kFewBlocks = 2;

inline int64_t PowerOfTwoFrom(int64_t least) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(least)));
}

// Calls `visit.template operator()<T>()` for a floating-point type.
template <typename Visitor>
void VisitGpuFloat(DataType type, const Visitor& visit) {
  VisitType<float, double, gpu::Half, gpu::BFloat16>(type, visit);
}

// The types of numbers.h.
template <typename Visitor>
void VisitGpuNumber(DataType type, const Visitor& visit) {
  VisitType<float, double, gpu::Half, gpu::BFloat16, int32_t, int64_t>(type, visit);
}

// T, or for an integer its unsigned type, whose overflow is defined.
template <typename T>
using Wrapping = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>,
                                             std::type_identity<T>>::type;

// Whether the rows of all these matrices consist of whole, aligned packs of N.
template <int N, typename... Matrices>
bool RowsArePacks(const Matrices&... matrices) {
  return ((matrices.columns % N == 0 && gpu::CanPack<N>(matrices.data, matrices.stride)) && ...);
}

// The first `count` elements, N at most, and then zeros. It is one access wherever it can be.
template <int N, typename T>
__device__ __forceinline__ gpu::Pack<T, N> LoadUpTo(const T* from, int64_t count) {
  if (count >= N && gpu::CanPack<N>(from)) return gpu::LoadPack<N>(from);
  gpu::Pack<T, N> pack = {};
#pragma unroll
  for (int i = 0; i < N; ++i) {
    if (i < count) pack[i] = from[i];
  }
  return pack;
}

template <typename T, int N>
__device__ __forceinline__ void StoreUpTo(T* to, int64_t count, const gpu::Pack<T, N>& pack) {
  if (count >= N && gpu::CanPack<N>(to)) return gpu::StorePack(to, pack);
#pragma unroll
  for (int i = 0; i < N; ++i) {
    if (i < count) to[i] = pack[i];
  }
}

template <typename T, int N>
__device__ __forceinline__ void Accumulate(gpu::Pack<gpu::Accumulator<T>, N>& sums,
                                           const gpu::Pack<T, N>& terms) {
#pragma unroll
  for (int i = 0; i < N; ++i) sums[i] += gpu::Widen(terms[i]);
}

}  // namespace scull::math::detail
