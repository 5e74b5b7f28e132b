// Internal: a list of row ids grouped by id, at a cost that depends on the list and not on the
// table that it indexes. SumGroups of embedding.h adds up the groups. The library is `row_groups`.
#pragma once

#include "paddle/fluid/operators/math/detail/embedding.h"

namespace scull::math::detail {

struct GroupOptions {
  int64_t height;            // an id outside [0, height) is an error
  const char* message;       // for that error; it takes the id, its position and the height
  int64_t padding_idx = -1;  // an id to leave out, unless it is negative
  // Spares a GPU the wait for the number of groups. It then gives as many as the list is long, and
  // the spare ones come last and have the id `height`.
  bool allow_spare = false;
};

// On the context's device, in the Scratch's memory.
template <typename Members>
struct RowGroups {
  int64_t count = 0;
  const int64_t* ids = nullptr;  // ascending
  Members members = {};
};

// `ids` is int32 or int64.
RowGroups<Occurrences> GroupRows(const CpuContext& context, const Tensor& ids,
                                 const GroupOptions& options, Scratch& scratch);
RowGroups<SortedIds> GroupRows(const GpuContext& context, const Tensor& ids,
                               const GroupOptions& options, Scratch& scratch);

}  // namespace scull::math::detail
