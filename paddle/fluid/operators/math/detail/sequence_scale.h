// Internal: each device's part of sequence_scale.
#pragma once

#include "paddle/fluid/operators/math/detail/sequence_runs.h"

namespace scull::math::detail {

void ScaleSequences(const CpuContext& context, const RowOffsets& offsets, const Tensor& x,
                    const Tensor& scales, Tensor* out);
void ScaleSequences(const GpuContext& context, const RowOffsets& offsets, const Tensor& x,
                    const Tensor& scales, Tensor* out);

}  // namespace scull::math::detail
