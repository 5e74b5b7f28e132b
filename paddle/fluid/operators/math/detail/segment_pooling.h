// Internal: each device's part of segment_pooling.
#pragma once

#include "paddle/fluid/operators/math/segment_pooling.h"

namespace scull::math::detail {

// Takes the id, its position and the last segment.
inline constexpr char kBadSegmentMessage[] =
    "segment_pooling: the id {} at position {} breaks the rule that ids are sorted, from 0 to {}";

// Checks the ids and writes `segments` + 1 offsets. Even if a GPU finds a bad id, they start at 0,
// never decrease and end at the number of ids.
void FindSegments(const CpuContext& context, const Tensor& ids, int64_t segments, int64_t* offsets);
void FindSegments(const GpuContext& context, const Tensor& ids, int64_t segments, int64_t* offsets);

}  // namespace scull::math::detail
