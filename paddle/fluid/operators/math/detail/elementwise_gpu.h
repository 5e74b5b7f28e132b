// Internal, for .cu files: the operations of elementwise, on packs.
//
// They are chosen at run time. Every thread takes the same branch, which costs nothing beside the
// memory traffic, and one kernel for each type serves them all.
#pragma once

#include "paddle/fluid/operators/math/detail/elementwise.h"
#include "paddle/fluid/operators/math/detail/gpu_numbers.h"

namespace scull::math::detail {

// `function` of the packs' elements in turn, each as a Wide.
template <typename Out, typename Wide, typename Function, int N, typename... T>
__device__ __forceinline__ gpu::Pack<Out, N> Zip(Function function,
                                                 const gpu::Pack<T, N>&... packs) {
  gpu::Pack<Out, N> result;
#pragma unroll
  for (int i = 0; i < N; ++i) {
    const auto value = function(static_cast<Wide>(gpu::Widen(packs[i]))...);
    result[i] = gpu::Narrow<Out>(static_cast<gpu::Accumulator<Out>>(value));
  }
  return result;
}

// The operation must take T and give Out.
template <typename Out, typename T, int N>
__device__ __forceinline__ gpu::Pack<Out, N> Apply(BinaryOp op, const gpu::Pack<T, N>& x,
                                                   const gpu::Pack<T, N>& y) {
  using V = gpu::Accumulator<T>;
  if constexpr (std::is_same_v<T, bool>) {
    if (op == BinaryOp::kLogicalAnd) return Zip<Out, V>([](V a, V b) { return a && b; }, x, y);
  } else if constexpr (std::is_same_v<Out, bool>) {
    if (op == BinaryOp::kLessThan) return Zip<Out, V>([](V a, V b) { return a < b; }, x, y);
  } else {
    using W = Wrapping<V>;
    if (op == BinaryOp::kSecond) return y;
    if (op == BinaryOp::kAdd) return Zip<Out, W>([](W a, W b) { return a + b; }, x, y);
    if (op == BinaryOp::kSubtract) return Zip<Out, W>([](W a, W b) { return a - b; }, x, y);
    if (op == BinaryOp::kMultiply) return Zip<Out, W>([](W a, W b) { return a * b; }, x, y);
    if constexpr (std::is_floating_point_v<V>) {
      if (op == BinaryOp::kDivide) return Zip<Out, V>([](V a, V b) { return a / b; }, x, y);
    }
  }
  return {};
}

template <typename T, int N>
__device__ __forceinline__ gpu::Pack<T, N> Apply(UnaryOp op, const gpu::Pack<T, N>& x) {
  using V = gpu::Accumulator<T>;
  if constexpr (std::is_same_v<T, bool>) {
    if (op == UnaryOp::kLogicalNot) return Zip<T, V>([](V a) { return !a; }, x);
  } else {
    if (op == UnaryOp::kLog) return Zip<T, V>([](V a) { return gpu::Log(a); }, x);
  }
  return {};
}

}  // namespace scull::math::detail
