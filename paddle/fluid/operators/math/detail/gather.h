// Internal: what the devices share of gather.
#pragma once

#include "paddle/fluid/operators/math/gather.h"

namespace scull::math::detail {

// Takes the index, its position and the size of the axis.
inline constexpr char kBadIndexMessage[] =
    "gather: the index {} at position {} is outside an axis of {}";

// x is [outer, length, inner], and the output [outer, picks, inner].
struct GatherSizes {
  int64_t outer;
  int64_t length;
  int64_t picks;
  int64_t inner;
};

// The output is not empty.
void Gather(const CpuContext& context, GatherSizes sizes, const Tensor& x, const Tensor& index,
            Tensor* out);
void Gather(const GpuContext& context, GatherSizes sizes, const Tensor& x, const Tensor& index,
            Tensor* out);

}  // namespace scull::math::detail
