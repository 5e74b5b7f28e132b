// Internal: each device's part of maxouting.
#pragma once

#include "paddle/fluid/operators/math/detail/pooling.h"

namespace scull::math::detail {

// The input as [outer, size, inner], and the output as [outer, inner].
struct ChannelGroups {
  int64_t outer;
  int64_t size;
  int64_t inner;
};

void MaxOut(const CpuContext& context, const ChannelGroups& groups, const Tensor& x, Tensor* out);
void MaxOut(const GpuContext& context, const ChannelGroups& groups, const Tensor& x, Tensor* out);

void MaxOutGrad(const CpuContext& context, const ChannelGroups& groups, const Tensor& x,
                const Tensor& dout, Tensor* dx);
void MaxOutGrad(const GpuContext& context, const ChannelGroups& groups, const Tensor& x,
                const Tensor& dout, Tensor* dx);

}  // namespace scull::math::detail
