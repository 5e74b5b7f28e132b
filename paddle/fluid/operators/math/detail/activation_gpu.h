// Internal: each Activation in device code. T is float or double.
#pragma once

#include "paddle/fluid/operators/math/detail/activation_functions.h"
#include "paddle/fluid/platform/gpu/device.h"

namespace scull::math::detail {

template <typename T>
__device__ __forceinline__ T Activate(Activation activation, T x) {
  switch (activation) {
    case Activation::kRelu:
      return x < 0 ? T{0} : x;
    case Activation::kClampedSigmoid:
      x = gpu::Min()(gpu::Max()(x, T{kSigmoidLow}), T{kSigmoidHigh});
      [[fallthrough]];
    case Activation::kSigmoid:
      return 1 / (1 + gpu::Exp(-x));
    case Activation::kTanh:
      return gpu::Tanh(x);
    default:
      return x;
  }
}

// The gradient of x, from the output y and its gradient.
template <typename T>
__device__ __forceinline__ T ActivationGrad(Activation activation, T y, T dy) {
  switch (activation) {
    case Activation::kRelu:
      return y > 0 ? dy : T{0};
    case Activation::kSigmoid:
    case Activation::kClampedSigmoid:
      return dy * (y * (1 - y));
    case Activation::kTanh:
      return dy * (1 - y * y);
    default:
      return dy;
  }
}

}  // namespace scull::math::detail
