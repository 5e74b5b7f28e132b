// Internal.
#pragma once

#include "paddle/fluid/operators/math/detail/sequence_layout.h"

namespace scull::math::detail {

// One pass over the sequences. It writes the kept ids, counts them, or both.
struct CtcAlignPass {
  SCULL_HOST_DEVICE bool Keeps(int64_t first, int64_t t) const {
    const int64_t id = ids[first + t];
    return id != blank && !(merge_repeated != 0 && t > 0 && id == ids[first + t - 1]);
  }

  int64_t blank;
  int64_t merge_repeated;
  int64_t padding_value;
  IndexArray ids;
  SequenceLayout from;
  SequenceLayout to;
  WritableIndexArray out;
  WritableIndexArray counts;
};

void CtcAlign(const CpuContext& context, const CtcAlignPass& pass);
void CtcAlign(const GpuContext& context, const CtcAlignPass& pass);

}  // namespace scull::math::detail
