// Internal.
#pragma once

#include "paddle/fluid/operators/math/detail/interpolation.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

// T is float or double. Matrices have a row for each pixel; `out` overlaps no input.
template <typename T>
struct InterpolationKernels {
  // out[i] = the row of x that taps[i] names, or the blend of the two.
  using Resample = void (*)(Matrix<const T> x, const detail::Neighbours* taps, Matrix<T> out);
  Resample nearest;
  Resample linear;
  // out = (1 - weight) * a + weight * b, where a and b are packed.
  void (*blend)(const T* a, const T* b, T weight, Matrix<T> out);

  static const InterpolationKernels& For(Isa isa);
};

}  // namespace scull::math::jit
