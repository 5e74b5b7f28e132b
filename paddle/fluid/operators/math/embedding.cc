#include "paddle/fluid/operators/math/embedding.h"

#include <algorithm>
#include <numeric>

#include "paddle/fluid/operators/math/detail/byte_rows.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/embedding.h"
#include "paddle/fluid/operators/math/detail/numbers.h"
#include "paddle/fluid/operators/math/jit/scaled_table_kernels.h"
#include "paddle/fluid/operators/math/jit/sum_kernels.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math {
namespace {

using detail::Occurrences;

void CheckId(int64_t id, int64_t position, int64_t rows) {
  SCULL_ENFORCE(id >= 0 && id < rows, detail::kBadIdMessage, id, position, rows);
}

// A counting sort. Its pass over the table costs less than writing the gradient does.
template <typename Id>
Occurrences GroupById(std::span<const Id> ids, int64_t rows, int64_t padding_idx,
                      Scratch& scratch) {
  const std::span<int64_t> starts = scratch.TakeHost<int64_t>(rows + 1);
  std::fill(starts.begin(), starts.end(), 0);
  for (int64_t i = 0; i < std::ssize(ids); ++i) {
    if (detail::IsPadding(ids[i], padding_idx)) continue;
    CheckId(ids[i], i, rows);
    ++starts[ids[i]];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const std::span<int64_t> positions = scratch.TakeHost<int64_t>(starts.back());
  for (int64_t i = std::ssize(ids) - 1; i >= 0; --i) {
    if (!detail::IsPadding(ids[i], padding_idx)) positions[--starts[ids[i]]] = i;
  }
  return {starts, positions};
}

template <typename T>
void SumOccurrences(const CpuContext& context, Occurrences found, Matrix<const T> dout,
                    Matrix<T> dtable, Scratch& scratch) {
  constexpr int64_t kPiece = jit::kSumPieceRows;
  const auto& kernels = jit::Get<jit::SumKernels<T>>(context);
  const int64_t width = dtable.columns;
  const int64_t count = std::ssize(found.positions);
  // An id that needs pieces has fewer of them than it has half pieces, so no two ids share a row.
  T* const piece_sums = scratch.Take<T>(count / (kPiece / 2) * width);

  const auto sum_row = [&](int64_t id) {
    const int64_t start = found.starts[id];
    const auto picks = found.positions.subspan(start, found.starts[id + 1] - start);
    const int64_t size = std::ssize(picks);
    if (size <= kPiece) return kernels.picked_rows(dout, picks, dtable[id]);
    const Matrix<T> pieces = {piece_sums + start / (kPiece / 2) * width, CeilDiv(size, kPiece),
                              width, width};
    for (int64_t piece = 0; piece < pieces.rows; ++piece) {
      const int64_t first = piece * kPiece;
      kernels.picked_rows(dout, picks.subspan(first, std::min(kPiece, size - first)),
                          pieces[piece]);
    }
    kernels.columns(pieces, dtable[id]);
  };

  // Threads share out the rows read and written, not the ids: frequent ids tend to be neighbours.
  const auto first_id_after = [&](int64_t work) {
    const auto before = [&](const int64_t& start) {
      return start + (&start - found.starts.data()) < work;
    };
    return std::partition_point(found.starts.begin(), found.starts.end(), before) -
           found.starts.begin();
  };
  context.ParallelFor(count + dtable.rows, width, [&](int64_t begin, int64_t end) {
    const int64_t last = first_id_after(end);
    for (int64_t id = first_id_after(begin); id < last; ++id) sum_row(id);
  });
}

void CheckIdsAndOutput(ArgumentCheck& check, const Tensor& ids, DataType dtype, int64_t width,
                       Tensor* out) {
  check.Input("ids", ids).Types({DataType::kInt32, DataType::kInt64});
  check.Output("out", out, dtype, ids.shape().Append({width}), {.strided = true, .lod = ids.lod()});
}

}  // namespace

template <typename Context>
void EmbeddingFunctor<Context>::operator()(const Context& context, const Tensor& table,
                                           const Tensor& ids, Tensor* out) const {
  ArgumentCheck check(context, "embedding");
  check.Input("table", table, {.strided = true}).Rank(2);
  CheckIdsAndOutput(check, ids, table.dtype(), table.dim(1), out);
  detail::LookUp(context, options_.padding_idx, table, ids, out);
}

template <typename Context>
void EmbeddingFunctor<Context>::operator()(const Context& context, const Tensor& table,
                                           const Tensor& scales, const Tensor& ids,
                                           Tensor* out) const {
  ArgumentCheck check(context, "embedding");
  detail::CheckScaledTable(check, table, scales);
  CheckIdsAndOutput(check, ids, DataType::kFloat32, table.dim(1), out);
  detail::LookUp(context, options_.padding_idx, detail::ScaledTable(table, scales), ids, out);
}

template <typename Context>
void EmbeddingGradFunctor<Context>::operator()(const Context& context, const Tensor& table,
                                               const Tensor& ids, const Tensor& dout,
                                               Tensor* dtable) const {
  ArgumentCheck check(context, "embedding_grad");
  detail::CheckEmbeddingGradient(check, table, ids, dout);
  check.Output("dtable", dtable, table.dtype(), table.shape(), {.strided = true});
  detail::SumById(context, options_.padding_idx, ids, dout, dtable);
}

SCULL_INSTANTIATE_FUNCTOR(EmbeddingFunctor);
SCULL_INSTANTIATE_FUNCTOR(EmbeddingGradFunctor);

void detail::CheckEmbeddingGradient(ArgumentCheck& check, const Tensor& table, const Tensor& ids,
                                    const Tensor& dout) {
  check.Input("table", table, {.strided = true}).FloatOrHalf().Rank(2);
  check.Input("ids", ids).Types({DataType::kInt32, DataType::kInt64});
  check.Input("dout", dout, {.strided = true})
      .Type(table.dtype())
      .Dims(ids.shape().Append({table.dim(1)}));
}

void detail::LookUp(const CpuContext& context, int64_t padding_idx, const Tensor& table,
                    const Tensor& ids, Tensor* out) {
  constexpr int64_t kPrefetchDistance = 8;
  const Matrix<const std::byte> from = ByteRows(table);
  const Matrix<std::byte> to = ByteRows(out);
  VisitType<int32_t, int64_t>(ids.dtype(), [&]<typename Id>() {
    const Id* const id = ids.data<Id>();
    context.ParallelFor(to.rows, 2 * table.columns(), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const int64_t ahead = id[std::min(i + kPrefetchDistance, end - 1)];
        if (ahead >= 0 && ahead < from.rows) __builtin_prefetch(from[ahead]);
        if (IsPadding(id[i], padding_idx)) {
          std::fill_n(to[i], to.columns, std::byte{0});
        } else {
          CheckId(id[i], i, from.rows);
          std::copy_n(from[id[i]], to.columns, to[i]);
        }
      }
    });
  });
}

void detail::LookUp(const CpuContext& context, int64_t padding_idx, const ScaledTable& table,
                    const Tensor& ids, Tensor* out) {
  const auto expand = jit::Get<jit::ScaledTableKernels>(context).expand;
  const Matrix<float> to = out->matrix<float>();
  Scratch scratch(context);
  ScaledRow* const picked = scratch.Take<ScaledRow>(to.rows);
  VisitType<int32_t, int64_t>(ids.dtype(), [&]<typename Id>() {
    const Id* const id = ids.data<Id>();
    context.ParallelFor(to.rows, 2 * to.columns, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const bool padding = IsPadding(id[i], padding_idx);
        if (!padding) CheckId(id[i], i, table.rows);
        picked[i] = padding ? ScaledRow() : table[id[i]];
      }
      expand(picked + begin, 0, to.Rows(begin, end - begin));
    });
  });
}

void detail::SumById(const CpuContext& context, int64_t padding_idx, const Tensor& ids,
                     const Tensor& dout, Tensor* dtable) {
  Scratch scratch(context);
  Occurrences found;
  VisitType<int32_t, int64_t>(ids.dtype(), [&]<typename Id>() {
    found = GroupById(ids.values<Id>(), dtable->dim(0), padding_idx, scratch);
  });
  SumGroups(context, found, dout, dtable);
}

void detail::SumGroups(const CpuContext& context, Occurrences groups, const Tensor& terms,
                       Tensor* sums) {
  Scratch scratch(context);
  VisitNumber(terms.dtype(), [&]<typename T>() {
    SumOccurrences(context, groups, terms.matrix<T>(), sums->matrix<T>(), scratch);
  });
}

}  // namespace scull::math
