// Internal: the extremes of float32 rows and columns, and their positions.
#pragma once

#include <cstdint>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

// The extreme is NaN if there is one, or else the largest or smallest. No input is empty.
struct ReduceKernels {
  float (*extreme)(bool smallest, const float* x, int64_t count);
  // These give its first position. A column has fewer than 2^31 elements.
  int64_t (*find_in_row)(bool smallest, const float* x, int64_t count);
  void (*find_in_columns)(bool smallest, Matrix<const float> x, int64_t* indices);

  static const ReduceKernels& For(Isa isa);
};

}  // namespace scull::math::jit
