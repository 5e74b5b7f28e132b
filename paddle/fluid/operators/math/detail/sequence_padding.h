// Internal: what the devices share of sequence_padding.
#pragma once

#include "paddle/fluid/operators/math/detail/outer_rows.h"
#include "paddle/fluid/operators/math/sequence_padding.h"

namespace scull::math::detail {

// Where the rows of a padded tensor are, in either layout.
struct PaddedGrid {
  constexpr int64_t Row(int64_t sequence, int64_t step) const {
    return sequence * sequence_stride + step * step_stride;
  }

  int64_t sequences;
  int64_t length;
  int64_t sequence_stride;  // in rows
  int64_t step_stride;
  bool normalize;
};

// The sequences are those of x's LoD.
void PadSequences(const CpuContext& context, const PaddedGrid& grid, const Tensor& x,
                  const Tensor* pad_value, Tensor* padded, Tensor* lengths);
void PadSequences(const GpuContext& context, const PaddedGrid& grid, const Tensor& x,
                  const Tensor* pad_value, Tensor* padded, Tensor* lengths);

void UnpadSequences(const CpuContext& context, const PaddedGrid& grid, const Tensor& padded,
                    Tensor* x);
void UnpadSequences(const GpuContext& context, const PaddedGrid& grid, const Tensor& padded,
                    Tensor* x);

}  // namespace scull::math::detail
