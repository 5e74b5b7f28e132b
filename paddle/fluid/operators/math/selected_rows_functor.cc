#include "paddle/fluid/operators/math/selected_rows_functor.h"

#include <algorithm>
#include <array>

#include "paddle/fluid/operators/math/detail/broadcast.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/numbers.h"
#include "paddle/fluid/operators/math/detail/row_groups.h"
#include "paddle/fluid/operators/math/detail/selected_rows_functor.h"
#include "paddle/fluid/operators/math/jit/elementwise_kernels.h"

namespace scull::math {
namespace {

using detail::BinaryOp;

constexpr char kName[] = "selected_rows";
constexpr char kBadRowMessage[] =
    "selected_rows: the row {} at position {} is outside the height of {}";

// In the order of RowUpdate.
constexpr detail::RowOperation kOperations[] = {
    {BinaryOp::kSecond},         {BinaryOp::kAdd},      {BinaryOp::kSubtract},
    {BinaryOp::kSubtract, true}, {BinaryOp::kMultiply}, {BinaryOp::kDivide},
    {BinaryOp::kDivide, true}};

// Declares terms that agree with one another, and returns how many rows they list.
int64_t CheckTerms(ArgumentCheck& check, SelectedRowsList terms) {
  SCULL_ENFORCE(!terms.empty(), "{}: expected at least one term", kName);
  int64_t count = 0;
  for (const SelectedRows* term : terms) {
    SCULL_ENFORCE(term != nullptr, "{}: an argument is a null pointer", kName);
    const SelectedRows& first = *terms[0];
    SCULL_ENFORCE(term->height >= 0, "{}: the height is negative: {}", kName, term->height);
    SCULL_ENFORCE(term->height == first.height, "{}: the heights must agree, got {} and {}", kName,
                  first.height, term->height);
    check.Input("rows", term->rows).Type(DataType::kInt64).Rank(1);
    detail::NumberInput(check, "value", term->value, {.strided = true})
        .Type(first.value.dtype())
        .Dims({term->rows.numel(), first.value.columns()});
    count += term->rows.numel();
  }
  return count;
}

// Declares x and a dense matrix that agrees with it.
void CheckWithDense(ArgumentCheck& check, const SelectedRows& x, const Tensor* dense) {
  SCULL_ENFORCE(dense != nullptr, "{}: dense is a null pointer", kName);
  CheckTerms(check, std::array{&x});
  check.Input("dense", dense, {.strided = true})
      .Type(x.value.dtype())
      .Dims({x.height, x.value.columns()});
}

void ShapeOutput(ArgumentCheck& check, int64_t height, int64_t count, const Tensor& like,
                 SelectedRows* out) {
  SCULL_ENFORCE(out != nullptr, "{}: the output is a null pointer", kName);
  check.Output("the output's rows", &out->rows, DataType::kInt64, {count});
  check.Output("the output's value", &out->value, like.dtype(), {count, like.columns()});
  out->height = height;
}

// Returns the offset after x.
template <typename Context>
int64_t CopyInto(const Context& context, const SelectedRows& x, int64_t offset,
                 SelectedRows* total) {
  Tensor rows = total->rows.Slice(offset, x.rows.numel());
  Tensor value = total->value.Slice(offset, x.rows.numel());
  detail::RepeatTo(context, x.rows, &rows);
  detail::RepeatTo(context, x.value, &value);
  return offset + x.rows.numel();
}

template <typename Context>
void Merge(const Context& context, ArgumentCheck& check, const detail::GroupOptions& options,
           const Tensor& ids, const Tensor& values, SelectedRows* out) {
  Scratch scratch(context);
  const auto groups = detail::GroupRows(context, ids, options, scratch);
  ShapeOutput(check, options.height, groups.count, values, out);
  if (groups.count == 0) return;
  context.Copy(
      {out->rows.raw_data(), context.place(), groups.ids, context.place(), out->rows.bytes()});
  detail::SumGroups(context, groups.members, values, &out->value);
}

}  // namespace

template <typename Context>
void SelectedRowsAddFunctor<Context>::operator()(const Context& context, const SelectedRows& x,
                                                 const SelectedRows& y, SelectedRows* out) const {
  SelectedRowsSumToFunctor<Context>()(context, std::array{&x, &y}, out);
}

template <typename Context>
void SelectedRowsSumToFunctor<Context>::operator()(const Context& context, SelectedRowsList terms,
                                                   SelectedRows* out) const {
  ArgumentCheck check(context, kName);
  const int64_t count = CheckTerms(check, terms);
  ShapeOutput(check, terms[0]->height, count, terms[0]->value, out);
  int64_t offset = 0;
  for (const SelectedRows* term : terms) offset = CopyInto(context, *term, offset, out);
}

template <typename Context>
void SelectedRowsAddToFunctor<Context>::operator()(const Context& context, const SelectedRows& x,
                                                   int64_t offset, SelectedRows* total) const {
  ArgumentCheck check(context, kName);
  CheckTerms(check, std::array<const SelectedRows*, 2>{&x, total});
  SCULL_ENFORCE(offset >= 0 && offset <= total->rows.numel() - x.rows.numel(),
                "{}: {} rows do not fit at offset {} of {}", kName, x.rows.numel(), offset,
                total->rows.numel());
  SCULL_ENFORCE(!total->rows.Overlaps(x.rows) && !total->value.Overlaps(x.value),
                "{}: total must not overlap x", kName);
  CopyInto(context, x, offset, total);
}

template <typename Context>
void MergeAddFunctor<Context>::operator()(const Context& context, SelectedRowsList terms,
                                          SelectedRows* out) const {
  ArgumentCheck check(context, kName);
  CheckTerms(check, terms);
  Scratch scratch(context);
  SelectedRows joined = {.rows = Tensor(scratch.allocator()), .value = Tensor(scratch.allocator())};
  if (terms.size() > 1) SelectedRowsSumToFunctor<Context>()(context, terms, &joined);
  const SelectedRows& all = terms.size() > 1 ? joined : *terms[0];
  Merge(context, check, {all.height, kBadRowMessage}, all.rows, all.value, out);
}

template <typename Context>
void MergeAverageFunctor<Context>::operator()(const Context& context, SelectedRowsList terms,
                                              SelectedRows* out) const {
  ArgumentCheck check(context, kName);
  CheckTerms(check, terms);
  check.Input("value", terms[0]->value, {.strided = true}).FloatOrHalf();
  MergeAddFunctor<Context>()(context, terms, out);
  Tensor& value = out->value;
  detail::Scale(context, {.scale = 1.0 / static_cast<double>(terms.size())}, value, &value);
}

template <typename Context>
void UpdateToTensorFunctor<Context>::operator()(const Context& context, const SelectedRows& x,
                                                Tensor* dense) const {
  const detail::RowOperation operation = kOperations[static_cast<int>(update_)];
  ArgumentCheck check(context, kName);
  CheckWithDense(check, x, dense);
  SCULL_ENFORCE(operation.op != BinaryOp::kDivide || IsFloat(dense->dtype()),
                "{}: only floats can be divided, got {}", kName, *dense);
  Scratch scratch(context);
  const auto groups = detail::GroupRows(
      context, x.rows, {.height = x.height, .message = kBadRowMessage, .allow_spare = true},
      scratch);
  if (groups.count == 0 || dense->columns() == 0) return;
  Tensor merged(scratch.allocator());
  merged.Resize(context, dense->dtype(), {groups.count, dense->columns()});
  detail::SumGroups(context, groups.members, x.value, &merged);
  detail::UpdateRows(context, operation, groups.ids, merged, dense);
}

template <typename Context>
void SelectedRowsAddTensorFunctor<Context>::operator()(const Context& context,
                                                       const SelectedRows& x, const Tensor& dense,
                                                       Tensor* out) const {
  ArgumentCheck check(context, kName);
  CheckWithDense(check, x, &dense);
  check.Output("out", out, dense.dtype(), dense.shape(),
               {.strided = true, .lod = dense.lod(), .in_place = {&dense}});
  if (out->raw_data() != dense.raw_data()) detail::RepeatTo(context, dense, out);
  SelectedRowsAddToTensorFunctor<Context>()(context, x, out);
}

template <typename Context>
void SparseEmbeddingGradFunctor<Context>::operator()(const Context& context, const Tensor& table,
                                                     const Tensor& ids, const Tensor& dout,
                                                     SelectedRows* dtable) const {
  ArgumentCheck check(context, "embedding_grad");
  detail::CheckEmbeddingGradient(check, table, ids, dout);
  Merge(context, check, {table.dim(0), detail::kBadIdMessage, options_.padding_idx}, ids, dout,
        dtable);
}

SCULL_INSTANTIATE_FUNCTOR(SelectedRowsAddFunctor);
SCULL_INSTANTIATE_FUNCTOR(SelectedRowsSumToFunctor);
SCULL_INSTANTIATE_FUNCTOR(SelectedRowsAddToFunctor);
SCULL_INSTANTIATE_FUNCTOR(MergeAddFunctor);
SCULL_INSTANTIATE_FUNCTOR(MergeAverageFunctor);
SCULL_INSTANTIATE_FUNCTOR(UpdateToTensorFunctor);
SCULL_INSTANTIATE_FUNCTOR(SelectedRowsAddTensorFunctor);
SCULL_INSTANTIATE_FUNCTOR(SparseEmbeddingGradFunctor);

void detail::UpdateRows(const CpuContext& context, RowOperation operation, const int64_t* rows,
                        const Tensor& values, Tensor* dense) {
  constexpr int64_t kPrefetchDistance = 8;
  VisitNumber(values.dtype(), [&]<typename T>() {
    const auto kernel = jit::Get<jit::ElementwiseKernels<T>>(context).binary(operation.op);
    const Matrix<const T> from = values.matrix<T>();
    const Matrix<T> to = dense->matrix<T>();
    context.ParallelFor(from.rows, 3 * from.columns, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        __builtin_prefetch(to[rows[std::min(i + kPrefetchDistance, end - 1)]]);
        const jit::Operand<T> d = {to[rows[i]]};
        const jit::Operand<T> s = {from[i]};
        kernel(operation.sparse_first ? s : d, operation.sparse_first ? d : s, to.Rows(rows[i], 1));
      }
    });
  });
}

}  // namespace scull::math
