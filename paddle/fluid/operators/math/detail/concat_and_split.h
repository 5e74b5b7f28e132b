// Internal: what the devices share of concat_and_split.
#pragma once

#include "paddle/fluid/operators/math/concat_and_split.h"

namespace scull::math::detail {

// With the axes before the joined one as rows, the whole is a matrix and a part is a band of its
// columns. This is the copy of one band, in or out; all sizes are in bytes.
struct BandCopy {
  const std::byte* from;
  int64_t from_stride;
  std::byte* to;
  int64_t to_stride;
  int64_t width;
};

// Copies `rows` rows of each band. There is at least one, and none is empty.
void CopyBands(const CpuContext& context, int64_t rows, std::span<const BandCopy> bands);
void CopyBands(const GpuContext& context, int64_t rows, std::span<const BandCopy> bands);

}  // namespace scull::math::detail
