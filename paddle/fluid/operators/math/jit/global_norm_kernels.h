// Internal: the microkernels of global_norm.
#pragma once

#include <cstdint>

#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

template <typename T>
struct GlobalNormKernels {
  double (*sum_of_squares)(const T* x, int64_t count);

  static const GlobalNormKernels& For(Isa isa);
};

}  // namespace scull::math::jit
