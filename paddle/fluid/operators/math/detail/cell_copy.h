// Internal: the copy under strided_copy and transpose. The library is `cell_copy`.
#pragma once

#include <cstddef>

#include "paddle/fluid/operators/math/detail/strided_loops.h"
#include "paddle/fluid/platform/device_context.h"

namespace scull::math::detail {

// Each turn of the loops moves one cell: a run of bytes that stays in one piece. Strides are in
// bytes, the source's first, and no size is 0.
struct CellCopy {
  enum Array { kFrom, kTo };

  int64_t cell_bytes;
  StridedLoops<2> loops;
};

void CopyCells(const CpuContext& context, const CellCopy& plan, const std::byte* from,
               std::byte* to);
void CopyCells(const GpuContext& context, const CellCopy& plan, const std::byte* from,
               std::byte* to);

}  // namespace scull::math::detail
