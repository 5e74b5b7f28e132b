// Internal: arithmetic on rows of `width` that lie anywhere.
#pragma once

#include <cstdint>

#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

template <typename T>
struct PickedRowsKernels {
  // *targets[j] += rows[j] . x. A result does not depend on the other rows.
  void (*add_dots)(const T* x, const T* const* rows, int64_t count, int64_t width,
                   T* const* targets);
  // out += the sum of factors[j] rows[j].
  void (*add_rows)(const T* factors, const T* const* rows, int64_t count, int64_t width, T* out);

  static const PickedRowsKernels& For(Isa isa);
};

}  // namespace scull::math::jit
