// Internal: what the devices share of batch_norm.
#pragma once

#include "paddle/fluid/operators/math/batch_norm.h"

namespace scull::math::detail {

// Elements seen as [outer, channels, inner].
struct ChannelLayout {
  int64_t outer;
  int64_t channels;
  int64_t inner;
};

// y = batch_norm(x), and then times `weights` unless that is null. There is at least one element.
void Standardize(const CpuContext& context, ChannelLayout layout, double epsilon, const Tensor& x,
                 const BatchNormParameters& parameters, const Tensor* weights, Tensor* y);
void Standardize(const GpuContext& context, ChannelLayout layout, double epsilon, const Tensor& x,
                 const BatchNormParameters& parameters, const Tensor* weights, Tensor* y);

}  // namespace scull::math::detail
