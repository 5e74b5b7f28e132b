// Internal: what the devices share of sequence2batch.
#pragma once

#include "paddle/fluid/operators/math/detail/outer_rows.h"
#include "paddle/fluid/operators/math/sequence2batch.h"

namespace scull::math::detail {

// `index` is on the host, and has been checked.
struct IndexedCopy {
  RowCopy direction;
  std::span<const int64_t> index;
  Matrix<const std::byte> from;
  Matrix<std::byte> to;
};

void CopyIndexedRows(const CpuContext& context, const IndexedCopy& copy);
void CopyIndexedRows(const GpuContext& context, const IndexedCopy& copy);

}  // namespace scull::math::detail
