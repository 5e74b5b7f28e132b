// Internal: what the devices share of sequence_rows.
#pragma once

#include "paddle/fluid/operators/math/sequence_rows.h"

namespace scull::math::detail {

// `one` is the bits of 1 in the mask's type. The mask is not empty.
void WriteMask(const CpuContext& context, const Tensor& lengths, uint64_t one, Tensor* mask);
void WriteMask(const GpuContext& context, const Tensor& lengths, uint64_t one, Tensor* mask);

}  // namespace scull::math::detail
