// The activations in plain float64, for the references of every functor that applies one.
#pragma once

#include <algorithm>
#include <cmath>

#include "paddle/fluid/operators/math/activation_functions.h"

namespace scull::test {

inline constexpr math::Activation kActivations[] = {
    math::Activation::kIdentity, math::Activation::kRelu, math::Activation::kSigmoid,
    math::Activation::kClampedSigmoid, math::Activation::kTanh};

inline double Activate(math::Activation activation, double x) {
  switch (activation) {
    case math::Activation::kRelu:
      return x < 0 ? 0 : x;
    case math::Activation::kSigmoid:
      return 1 / (1 + std::exp(-x));
    case math::Activation::kClampedSigmoid:
      return 1 / (1 + std::exp(-std::clamp(x, -40.0, 13.0)));
    case math::Activation::kTanh:
      return std::tanh(x);
    default:
      return x;
  }
}

}  // namespace scull::test
