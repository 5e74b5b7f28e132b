// Internal: what the devices share of ctc_align.
#pragma once

#include "paddle/fluid/operators/math/detail/sequence_layout.h"

namespace scull::math::detail {

// One pass over the sequences. It writes the kept ids, counts them, or both.
struct CtcAlignPass {
  // A blank comes before a sequence's first id.
  SCULL_HOST_DEVICE bool Keeps(int64_t previous, int64_t id) const {
    const int64_t repeat = merge_repeated != 0 ? previous : blank;
    return static_cast<int>(id != blank) + static_cast<int>(id != repeat) == 2;  // no branch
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
