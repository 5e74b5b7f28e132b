// Internal: cpu_vec.h without the checks.
#pragma once

#include <cstdint>

#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

template <typename T>
struct VecKernels {
  void (*exp)(const T* x, T* y, int64_t count);
  void (*scale)(T a, const T* x, T* y, int64_t count);
  void (*add_bias)(T a, const T* x, T* y, int64_t count);
  void (*bias_sub)(T a, const T* x, T* y, int64_t count);
  void (*clip)(T low, const T* x, T* y, int64_t count);
  void (*add)(const T* x, const T* y, T* out, int64_t count);
  void (*mul)(const T* x, const T* y, T* out, int64_t count);
  void (*cross)(const T* x, const T* y, const T* z, T* out, int64_t count);
  T (*sum)(const T* x, int64_t count);
  T (*dot)(const T* x, const T* y, int64_t count);

  static const VecKernels& For(Isa isa);
};

}  // namespace scull::math::jit
