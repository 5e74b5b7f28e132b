// Internal: the reductions over runs of rows that sequence_pooling and segment_pooling share.
#pragma once

#include <cmath>

#include "paddle/fluid/operators/math/detail/scaled_table.h"
#include "paddle/fluid/operators/math/detail/sequence_runs.h"
#include "paddle/fluid/operators/math/sequence_pooling.h"
#include "paddle/fluid/platform/gpu/host_device.h"

namespace scull::math::detail {

struct Pooling {
  constexpr bool takes_one_row() const {
    return type == SequencePoolType::kFirst || type == SequencePoolType::kLast;
  }
  // Which one that is, in a sequence that is not empty.
  constexpr int64_t OneRow(int64_t sequence) const {
    return type == SequencePoolType::kFirst ? offsets[sequence] : offsets[sequence + 1] - 1;
  }
  // What the sum of that many rows is divided by.
  template <typename T>
  SCULL_HOST_DEVICE T Divisor(int64_t length) const {
    if (type == SequencePoolType::kSqrt) return std::sqrt(static_cast<T>(length));
    return type == SequencePoolType::kAverage ? static_cast<T>(length) : 1;
  }

  SequencePoolType type;
  double pad_value;
  RowOffsets offsets;
  int64_t longest;  // no sequence has more rows
};

// A sequence of more than `span` rows is cut into pieces of that many, from its start. Their
// results go to the rows of a scratch matrix from this one on. It has no more pieces than whole
// half pieces, so no two sequences collide, and FirstPieceSlot(all rows, span) rows are enough.
constexpr int64_t FirstPieceSlot(int64_t start, int64_t span) { return start / (span / 2); }

// Where the gradient of a maximum or minimum goes: to the row that `index` names, or if that is
// null, to every element of `x` that equals `out`.
struct Winners {
  const Tensor* index = nullptr;
  const Tensor* x = nullptr;
  const Tensor* out = nullptr;
};

void PoolSequences(const CpuContext& context, const Pooling& pooling, const Tensor& x, Tensor* out,
                   Tensor* index);
void PoolSequences(const GpuContext& context, const Pooling& pooling, const Tensor& x, Tensor* out,
                   Tensor* index);

void LookUpAndPool(const CpuContext& context, const Pooling& pooling, int64_t padding_idx,
                   const Tensor& table, const Tensor& ids, Tensor* out, Tensor* index);
void LookUpAndPool(const GpuContext& context, const Pooling& pooling, int64_t padding_idx,
                   const Tensor& table, const Tensor& ids, Tensor* out, Tensor* index);

void LookUpAndPool(const CpuContext& context, const Pooling& pooling, int64_t padding_idx,
                   const ScaledTable& table, const Tensor& ids, Tensor* out, Tensor* index);
void LookUpAndPool(const GpuContext& context, const Pooling& pooling, int64_t padding_idx,
                   const ScaledTable& table, const Tensor& ids, Tensor* out, Tensor* index);

void UnpoolSequences(const CpuContext& context, const Pooling& pooling, const Winners& winners,
                     const Tensor& dout, Tensor* dx);
void UnpoolSequences(const GpuContext& context, const Pooling& pooling, const Winners& winners,
                     const Tensor& dout, Tensor* dx);

// Some columns of a matrix that is absent if its data is null.
template <typename T>
Matrix<T> ColumnsOrNone(Matrix<T> matrix, int64_t first, int64_t count) {
  return matrix.data != nullptr ? matrix.Columns(first, count) : matrix;
}

}  // namespace scull::math::detail
