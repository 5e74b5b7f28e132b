// Internal: the microkernels of dropout.
#pragma once

#include "paddle/fluid/operators/math/detail/dropout.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

inline constexpr int64_t kDropoutRun = 2048;

template <typename T>
struct DropoutKernels {
  // For `count` elements, kDropoutRun at most, of which x[0] has the index `first`.
  void (*apply)(const detail::DropoutMask& mask, int64_t first, int64_t count, const T* x, T* y);

  static const DropoutKernels& For(Isa isa);
};

}  // namespace scull::math::jit
