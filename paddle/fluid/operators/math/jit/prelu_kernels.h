// Internal: the pass of prelu's gradient.
#pragma once

#include <cstdint>

#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

// Either output may be null.
template <typename T>
struct PreluArrays {
  const T* x;
  const T* dy;
  T* dx;
  T* terms;
};

template <typename T>
struct PreluKernels {
  // For `count` elements from `first`, which have a slope each or all share the first.
  void (*backward)(PreluArrays<T> arrays, int64_t first, int64_t count, const T* slopes,
                   bool shared);

  static const PreluKernels& For(Isa isa);
};

}  // namespace scull::math::jit
