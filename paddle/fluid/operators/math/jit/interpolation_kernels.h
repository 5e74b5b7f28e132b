// Internal: the microkernels of interpolation.
#pragma once

#include <cstdint>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

// The Neighbours of each output along a row. Both positions rise with the output.
struct RowTaps {
  const int32_t* lower;
  const int32_t* upper;
  const float* weight;
};

// T is float or double. Matrices have a row for each pixel; `out` overlaps no input.
template <typename T>
struct InterpolationKernels {
  // out[i] = the row of x that tap i names, or the blend of the two.
  using Resample = void (*)(Matrix<const T> x, RowTaps taps, Matrix<T> out);
  Resample nearest;
  Resample linear;
  // out = (1 - weight) * a + weight * b, where a and b are packed.
  void (*blend)(const T* a, const T* b, T weight, Matrix<T> out);

  static const InterpolationKernels& For(Isa isa);
};

}  // namespace scull::math::jit
