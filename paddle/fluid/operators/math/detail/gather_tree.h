// Internal: what the devices share of gather_tree.
#pragma once

#include "paddle/fluid/operators/math/gather_tree.h"

namespace scull::math::detail {

// Takes the parent, its step and the number of beams.
inline constexpr char kBadParentMessage[] =
    "gather_tree: the parent {} at step {} is outside {} beams";

// The tensors are not empty.
void TraceBeams(const CpuContext& context, const Tensor& ids, const Tensor& parents, Tensor* out);
void TraceBeams(const GpuContext& context, const Tensor& ids, const Tensor& parents, Tensor* out);

}  // namespace scull::math::detail
