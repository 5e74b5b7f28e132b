#include "paddle/fluid/operators/math/detail/axis_sum.h"

#include <algorithm>

#include "paddle/fluid/operators/math/detail/numbers.h"
#include "paddle/fluid/operators/math/jit/sum_kernels.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math::detail {
namespace {

int64_t PieceLength(const AxisSum& layout) {
  return layout.along_rows() ? jit::kSumPieceColumns : jit::kSumPieceRows;
}

// Each of these writes the sums of all pieces as [outer, pieces, inner].
template <typename T>
void SumPiecesAlongRows(const CpuContext& context, const AxisSum& layout, int64_t pieces,
                        const T* x, T* sums) {
  constexpr int64_t kPiece = jit::kSumPieceColumns;
  const auto& kernels = jit::Get<jit::SumKernels<T>>(context);
  const Matrix<const T> rows = {x, layout.outer, layout.count, layout.outer_stride};
  const int64_t cost = std::min(layout.count, kPiece);
  context.ParallelFor(layout.outer * pieces, cost, [&](int64_t begin, int64_t end) {
    if (pieces == 1) return kernels.rows(rows.Rows(begin, end - begin), sums + begin);
    for (int64_t item = begin; item < end; ++item) {
      const int64_t first = item % pieces * kPiece;
      const int64_t length = std::min(kPiece, layout.count - first);
      kernels.rows(rows.Rows(item / pieces, 1).Columns(first, length), sums + item);
    }
  });
}

template <typename T>
void SumPiecesDownColumns(const CpuContext& context, const AxisSum& layout, int64_t pieces,
                          const T* x, T* sums) {
  constexpr int64_t kPiece = jit::kSumPieceRows;
  constexpr int64_t kBand = 4096 / sizeof(T);  // columns whose sums stay in the nearest cache
  const auto& kernels = jit::Get<jit::SumKernels<T>>(context);
  const int64_t bands = CeilDiv(layout.inner, kBand);
  const int64_t cost = std::min(layout.count, kPiece) * std::min(layout.inner, kBand);
  context.ParallelFor(layout.outer * pieces * bands, cost, [&](int64_t begin, int64_t end) {
    for (int64_t item = begin; item < end; ++item) {
      const int64_t piece = item / bands;
      const int64_t row = piece % pieces * kPiece;
      const int64_t column = item % bands * kBand;
      const T* const corner =
          x + piece / pieces * layout.outer_stride + row * layout.stride + column;
      kernels.columns({corner, std::min(kPiece, layout.count - row),
                       std::min(kBand, layout.inner - column), layout.stride},
                      sums + piece * layout.inner + column);
    }
  });
}

template <typename T>
void Sum(const CpuContext& context, const AxisSum& layout, const T* x, T* sums, Scratch& scratch) {
  const int64_t pieces = std::max<int64_t>(CeilDiv(layout.count, PieceLength(layout)), 1);
  T* const partial = pieces > 1 ? scratch.Take<T>(layout.outer * pieces * layout.inner) : sums;
  if (layout.along_rows()) {
    SumPiecesAlongRows(context, layout, pieces, x, partial);
  } else {
    SumPiecesDownColumns(context, layout, pieces, x, partial);
  }
  if (pieces > 1) Sum(context, {layout.outer, pieces, layout.inner}, partial, sums, scratch);
}

}  // namespace

void SumAxis(const CpuContext& context, const AxisSum& layout, const Tensor& x, Tensor* sums) {
  Scratch scratch(context);
  VisitNumber(x.dtype(), [&]<typename T>() {
    T* const out = sums->data<T>();
    Sum(context, layout, x.matrix<T>().data, out, scratch);
    if (!layout.mean) return;
    for (T& sum : std::span(out, sums->numel())) sum /= static_cast<T>(layout.count);
  });
}

}  // namespace scull::math::detail
