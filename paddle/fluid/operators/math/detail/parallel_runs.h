// Internal: a parallel loop over groups of items.
#pragma once

#include <algorithm>

#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math::detail {

// ParallelFor over `groups` x `group_size` items, so that one large group is shared out as well as
// many small ones. Calls `body(group, begin, end)` on runs of items that lie within a group.
template <typename Body>
void ParallelForRuns(const CpuContext& context, int64_t groups, int64_t group_size,
                     int64_t item_cost, const Body& body) {
  context.ParallelFor(groups * group_size, item_cost, [&](int64_t begin, int64_t end) {
    for (int64_t group = begin / group_size; group * group_size < end; ++group) {
      const int64_t first = group * group_size;
      body(group, std::max<int64_t>(begin - first, 0), std::min(end - first, group_size));
    }
  });
}

}  // namespace scull::math::detail
