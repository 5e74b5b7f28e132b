// Internal: rows of an int8 table, turned into floats.
#pragma once

#include "paddle/fluid/operators/math/detail/scaled_table.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

struct ScaledTableKernels {
  // out[i] = the floats that rows[i] stands for, from `first_column` on.
  void (*expand)(const detail::ScaledRow* rows, int64_t first_column, Matrix<float> out);

  static const ScaledTableKernels& For(Isa isa);
};

}  // namespace scull::math::jit
