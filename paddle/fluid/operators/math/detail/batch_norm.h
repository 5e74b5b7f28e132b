// Internal: what the devices share of batch_norm.
#pragma once

#include "paddle/fluid/framework/argument_check.h"
#include "paddle/fluid/operators/math/batch_norm.h"

namespace scull::math::detail {

// Elements seen as [outer, channels, inner].
struct ChannelLayout {
  int64_t outer;
  int64_t channels;
  int64_t inner;
};

ChannelLayout CheckBatchNormInputs(ArgumentCheck& check, const BatchNormOptions& options,
                                   const Tensor& x, const BatchNormParameters& parameters);
// Declares dy, and shapes the gradients.
void CheckBatchNormGradients(ArgumentCheck& check, ChannelLayout layout, const Tensor& x,
                             const BatchNormParameters& parameters, const Tensor& dy,
                             const BatchNormGradients& gradients);

// A tensor like x that a result is multiplied by. With `slopes`, one for each channel, its product
// with those is added instead.
struct SecondOperand {
  const Tensor* values = nullptr;
  const Tensor* slopes = nullptr;
};

// y = batch_norm(x), where an absent variance is 1, and then joined with `second` if there is one.
// There is at least one element.
void Standardize(const CpuContext& context, ChannelLayout layout, double epsilon, const Tensor& x,
                 const BatchNormParameters& parameters, SecondOperand second, Tensor* y);
void Standardize(const GpuContext& context, ChannelLayout layout, double epsilon, const Tensor& x,
                 const BatchNormParameters& parameters, SecondOperand second, Tensor* y);

}  // namespace scull::math::detail
