#include "paddle/fluid/operators/math/sequence2batch.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "paddle/fluid/operators/math/detail/batch_schedule.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/sequence2batch.h"
#include "paddle/fluid/operators/math/detail/sequence_runs.h"
#include "paddle/fluid/operators/math/detail/shapes.h"

namespace scull::math {
namespace {

using detail::StepRules;
using detail::WithRows;

void CheckInRange(std::span<const int64_t> index, int64_t rows) {
  for (size_t i = 0; i < index.size(); ++i) {
    SCULL_ENFORCE(index[i] >= 0 && index[i] < rows,
                  "copy_matrix_rows: index[{}] must be in [0, {}), got {}", i, rows, index[i]);
  }
}

// Two writers of one row would make the result depend on their timing.
void CheckDistinct(const DeviceContext& context, std::span<const int64_t> index, int64_t rows) {
  Scratch scratch(context);
  const std::span<bool> taken = scratch.TakeHost<bool>(rows);
  for (const int64_t row : index) taken[row] = false;
  for (const int64_t row : index) {
    SCULL_ENFORCE(!std::exchange(taken[row], true),
                  "copy_matrix_rows: a scatter must not repeat an index, got {} twice", row);
  }
}

template <typename Context>
void CopyRows(const Context& context, RowCopy direction, std::span<const int64_t> index,
              const Tensor& from, Tensor* to) {
  if (index.empty() || from.numel() == 0) return;
  detail::CopyIndexedRows(context,
                          {direction, index, detail::OuterRows(from), detail::OuterRows(*to)});
}

}  // namespace

template <typename Context>
void LodTensor2BatchFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                                 Tensor* batch) const {
  ArgumentCheck check(context, "sequence2batch");
  detail::RaggedInput(check, "x", x, StepRules(x.rank()));
  Scratch scratch(context);
  const auto schedule = detail::ScheduleBatch(x.lod().back(), options_.reverse, scratch);
  check.Output("batch", batch, x.dtype(), x.shape(),
               StepRules(x.rank(), Lod(schedule.steps, context.host_cache())));
  CopyRows(context, RowCopy::kGather, schedule.rows, x, batch);
}

template <typename Context>
void Batch2LodTensorFunctor<Context>::operator()(const Context& context, const Tensor& batch,
                                                 const Lod& lod, Tensor* x) const {
  ArgumentCheck check(context, "batch2sequence");
  check.Input("batch", batch, StepRules(batch.rank())).MinRank(1);
  SCULL_ENFORCE(!lod.empty(), "batch2sequence: lod must have a level, got none");
  check.Output("x", x, batch.dtype(), batch.shape(), StepRules(batch.rank(), lod));
  Scratch scratch(context);
  const auto schedule = detail::ScheduleBatch(x->lod().back(), options_.reverse, scratch);
  CopyRows(context, RowCopy::kScatter, schedule.rows, batch, x);
}

Tensor BatchOrder(const DeviceContext& context, const Lod& lod) {
  SCULL_ENFORCE(!lod.empty(), "batch_order: lod must have a level, got none");
  Scratch scratch(context);
  const std::span<const int64_t> sorted = detail::SortByLength(lod.back(), scratch);
  Tensor order(DataType::kInt64, {std::ssize(sorted)});
  std::copy(sorted.begin(), sorted.end(), order.data<int64_t>());
  return order;
}

template <typename Context>
void CopyMatrixRowsFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                                std::span<const int64_t> index, Tensor* out) const {
  ArgumentCheck check(context, "copy_matrix_rows");
  const auto input = check.Input("x", x, StepRules(x.rank())).MinRank(1);
  if (direction_ == RowCopy::kGather) {
    CheckInRange(index, x.dim(0));
    check.Output("out", out, x.dtype(), WithRows(x.shape(), std::ssize(index)),
                 StepRules(x.rank()));
  } else {
    input.Must(x.dim(0) == std::ssize(index), "have one row for each index");
    SCULL_ENFORCE(out != nullptr, "copy_matrix_rows: the output out is a null pointer");
    check.Input("out", out, StepRules(x.rank()))
        .Type(x.dtype())
        .Dims(WithRows(x.shape(), -1))
        .Must(!out->Overlaps(x), "not overlap x");
    CheckInRange(index, out->dim(0));
    CheckDistinct(context, index, out->dim(0));
  }
  CopyRows(context, direction_, index, x, out);
}

SCULL_INSTANTIATE_FUNCTOR(LodTensor2BatchFunctor);
SCULL_INSTANTIATE_FUNCTOR(Batch2LodTensorFunctor);
SCULL_INSTANTIATE_FUNCTOR(CopyMatrixRowsFunctor);

void detail::CopyIndexedRows(const CpuContext& context, const IndexedCopy& copy) {
  const bool gather = copy.direction == RowCopy::kGather;
  const int64_t bytes = copy.from.columns;
  context.ParallelFor(std::ssize(copy.index), bytes / 2, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t row = copy.index[i];
      std::memcpy(copy.to[gather ? i : row], copy.from[gather ? row : i], bytes);
    }
  });
}

}  // namespace scull::math
