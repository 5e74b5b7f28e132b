// Internal: the microkernels of cos_sim_functor.
#pragma once

#include <cstdint>

#include "paddle/fluid/operators/math/detail/cos_sim_functor.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

template <typename T>
struct CosSimKernels {
  detail::RowProducts<double> (*products)(const T* x, const T* y, int64_t count);
  // out = scale (a u - b v). The factors stay apart, since their products could underflow.
  void (*combine)(double scale, double a, const T* u, double b, const T* v, int64_t count, T* out);

  static const CosSimKernels& For(Isa isa);
};

}  // namespace scull::math::jit
