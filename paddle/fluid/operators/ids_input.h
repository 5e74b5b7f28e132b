// Internal: the input Ids of the operators that look rows up.
#pragma once

#include "paddle/fluid/framework/tensor.h"

namespace scull::operators {

// lookup_table's Ids ends in an axis of size 1, whose place the table's width takes.
inline void CheckIdsEndInOne(const Tensor& ids) {
  SCULL_ENFORCE(ids.rank() > 0 && ids.columns() == 1, "the last dimension of Ids must be 1, got {}",
                ids);
}

// The ids as the functors take them, without that axis.
inline Tensor PlainIds(const Tensor& ids, bool end_in_one) {
  if (!end_in_one) return ids;
  CheckIdsEndInOne(ids);
  return ids.Reshape(ids.shape().Slice(0, ids.rank() - 1));
}

}  // namespace scull::operators
