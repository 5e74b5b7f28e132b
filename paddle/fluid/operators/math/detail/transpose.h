// Internal: what the devices share of transpose.
#pragma once

#include "paddle/fluid/operators/math/detail/strided_loops.h"
#include "paddle/fluid/operators/math/transpose.h"

namespace scull::math::detail {

// Any reordering is a batch of matrix transposes, of cells that stay in one piece: single elements,
// or the trailing axes that keep their place. Strides are in bytes, and no size is 0.
struct Transposition {
  enum Array { kFrom, kTo };

  int64_t cell_bytes;
  int64_t rows;     // of each input matrix
  int64_t columns;  // likewise
  int64_t from_stride;
  int64_t to_stride;
  StridedLoops<2> batch;
};

void Transpose(const CpuContext& context, const Transposition& plan, const std::byte* from,
               std::byte* to);
void Transpose(const GpuContext& context, const Transposition& plan, const std::byte* from,
               std::byte* to);

}  // namespace scull::math::detail
