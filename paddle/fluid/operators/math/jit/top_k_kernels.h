// Internal: the top k of narrow rows.
#pragma once

#include <cstdint>

#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

template <typename T>
struct TopKKernels {
  // The top k of a row, in one sweep for each distinct value among them. That has few branches to
  // mispredict, which is where a narrow row's time goes. It returns false, having written nothing,
  // if the row holds NaN or is too wide for sweeps to pay.
  bool (*by_sweeps)(const T* row, int64_t width, int64_t k, T* values, int64_t* indices);

  static const TopKKernels& For(Isa isa);
};

}  // namespace scull::math::jit
