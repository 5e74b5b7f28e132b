// Internal: what the devices share of selected_rows_functor.
#pragma once

#include "paddle/fluid/operators/math/detail/elementwise.h"

namespace scull::math::detail {

struct RowOperation {
  BinaryOp op;
  bool sparse_first = false;  // as the left operand
};

// dense[rows[i]] = op(dense[rows[i]], values[i]). No row comes twice. On a GPU, rows past the end
// of `dense` are skipped.
void UpdateRows(const CpuContext& context, RowOperation operation, const int64_t* rows,
                const Tensor& values, Tensor* dense);
void UpdateRows(const GpuContext& context, RowOperation operation, const int64_t* rows,
                const Tensor& values, Tensor* dense);

}  // namespace scull::math::detail
