// Internal, for .cu files: the operations of elementwise, on packs.
//
// They are chosen at run time. Every thread takes the same branch, which costs nothing beside the
// memory traffic, and one kernel for each type serves them all.
#pragma once

#include "paddle/fluid/operators/math/detail/binary_math.h"
#include "paddle/fluid/operators/math/detail/gpu_numbers.h"

namespace scull::math::detail {

// A pack of a row, or with a stride of 0 its first element, repeated.
template <int N, typename T>
__device__ __forceinline__ gpu::Pack<T, N> LoadOperand(const T* row, int64_t stride, int64_t column,
                                                       int64_t count) {
  if (stride != 0) return LoadUpTo<N>(row + column, count);
  gpu::Pack<T, N> pack;
#pragma unroll
  for (int i = 0; i < N; ++i) pack[i] = *row;
  return pack;
}

template <BinaryOp kOp, typename Out, typename T, int N>
__device__ __forceinline__ gpu::Pack<Out, N> Zip(const gpu::Pack<T, N>& x,
                                                 const gpu::Pack<T, N>& y) {
  gpu::Pack<Out, N> result;
#pragma unroll
  for (int i = 0; i < N; ++i) {
    result[i] = static_cast<Out>(Evaluate<kOp>(gpu::Widen(x[i]), gpu::Widen(y[i])));
  }
  return result;
}

template <typename Out, typename T, int N, BinaryOp... kOps>
__device__ __forceinline__ gpu::Pack<Out, N> ApplyOneOf(BinaryOps<kOps...> /*ops*/, BinaryOp op,
                                                        const gpu::Pack<T, N>& x,
                                                        const gpu::Pack<T, N>& y) {
  gpu::Pack<Out, N> result = {};
  static_cast<void>(((op == kOps && (result = Zip<kOps, Out>(x, y), true)) || ...));
  return result;
}

// The operation must be a cheap one that takes T and gives Out.
template <typename Out, typename T, int N>
__device__ __forceinline__ gpu::Pack<Out, N> Apply(BinaryOp op, const gpu::Pack<T, N>& x,
                                                   const gpu::Pack<T, N>& y) {
  if constexpr (std::is_same_v<Out, T>) {
    // A copy keeps even the bits of a NaN.
    return op == BinaryOp::kSecond ? y : ApplyOneOf<T>(CheapOps<gpu::Accumulator<T>>(), op, x, y);
  } else {
    return ApplyOneOf<Out>(Comparisons(), op, x, y);
  }
}

}  // namespace scull::math::detail
