// Internal: the microkernels of activation_functions.
#pragma once

#include <cstdint>

#include "paddle/fluid/operators/math/activation_functions.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

// An output may be one of the inputs.
template <typename T>
struct ActivationKernels {
  void (*forward)(Activation activation, const T* x, T* y, int64_t count);
  void (*backward)(Activation activation, const T* y, const T* dy, T* dx, int64_t count);

  static const ActivationKernels& For(Isa isa);
};

}  // namespace scull::math::jit
