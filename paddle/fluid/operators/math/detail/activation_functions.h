// Internal: what the devices share of activation_functions.
#pragma once

#include "paddle/fluid/operators/math/activation_functions.h"

namespace scull::math::detail {

// The range of Activation::kClampedSigmoid.
inline constexpr double kSigmoidLow = -40;
inline constexpr double kSigmoidHigh = 13;

void Activate(const CpuContext& context, Activation activation, const Tensor& x, Tensor* y);
void Activate(const GpuContext& context, Activation activation, const Tensor& x, Tensor* y);

void ActivateGrad(const CpuContext& context, Activation activation, const Tensor& y,
                  const Tensor& dy, Tensor* dx);
void ActivateGrad(const GpuContext& context, Activation activation, const Tensor& y,
                  const Tensor& dy, Tensor* dx);

}  // namespace scull::math::detail
