#include "paddle/fluid/operators/math/global_norm.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/global_norm.h"
#include "paddle/fluid/operators/math/detail/merged_rows.h"
#include "paddle/fluid/operators/math/elementwise.h"
#include "paddle/fluid/operators/math/jit/global_norm_kernels.h"

namespace scull::math {
namespace {

// Returns how many pieces they have at most. Each has a check of its own, as they may overlap.
int64_t CheckGradients(const DeviceContext& context, const ConstGradients& gradients) {
  int64_t pieces = 0;
  for (const Tensor* dense : gradients.dense) {
    SCULL_ENFORCE(dense != nullptr, "global_norm: a gradient is a null pointer");
    ArgumentCheck(context, "global_norm").Input("a gradient", dense).Float();
    pieces += detail::PiecesOfSquares(*dense);
  }
  for (const SelectedRows* sparse : gradients.sparse) {
    SCULL_ENFORCE(sparse != nullptr, "global_norm: a gradient is a null pointer");
    ArgumentCheck check(context, "global_norm");
    detail::SparseGradientInput(check, *sparse);
    pieces += detail::PiecesOfSquares(sparse->value);
  }
  return pieces;
}

}  // namespace

template <typename Context>
double GlobalNormFunctor<Context>::operator()(const Context& context,
                                              const ConstGradients& gradients) const {
  Scratch scratch(context);
  double* const pieces = scratch.Take<double>(CheckGradients(context, gradients));
  int64_t count = 0;
  const auto add = [&](const Tensor& x) {
    detail::SumSquares(context, x, pieces + count);
    count += detail::PiecesOfSquares(x);
  };
  for (const Tensor* dense : gradients.dense) add(*dense);
  for (const SelectedRows* sparse : gradients.sparse) {
    add(detail::MergeRows(context, *sparse, scratch).value);
  }
  Tensor total = Tensor::Borrow(scratch.Take<double>(1), {1}, context.place());
  detail::TotalOfPieces(context, pieces, count, total.data<double>());
  return std::sqrt(HostValues<double>(context, total, scratch)[0]);
}

double ClipScale(double norm, double max_norm) {
  SCULL_ENFORCE(max_norm > 0 && std::isfinite(max_norm),
                "the norm to clip to must be positive and finite, got {}", max_norm);
  return max_norm / std::max(norm, max_norm);
}

template <typename Context>
double ClipByGlobalNormFunctor<Context>::operator()(const Context& context,
                                                    const MutableGradients& gradients) const {
  const double norm = GlobalNormFunctor<Context>()(context, {gradients.dense, gradients.sparse});
  const ScaleFunctor<Context> scale({.scale = ClipScale(norm, max_norm_)});
  if (norm > max_norm_ && std::isfinite(norm)) {
    for (Tensor* dense : gradients.dense) scale(context, *dense, dense);
    for (SelectedRows* sparse : gradients.sparse) scale(context, sparse->value, &sparse->value);
  }
  return norm;
}

SCULL_INSTANTIATE_FUNCTOR(GlobalNormFunctor);
SCULL_INSTANTIATE_FUNCTOR(ClipByGlobalNormFunctor);

void detail::SumSquares(const CpuContext& context, const Tensor& x, double* pieces) {
  VisitFloat(x.dtype(), [&]<typename T>() {
    const auto sum = jit::Get<jit::GlobalNormKernels<T>>(context).sum_of_squares;
    const T* const values = x.data<T>();
    const int64_t count = x.numel();
    context.ParallelFor(PiecesOfSquares(x), kSquaresPerPiece, [&](int64_t begin, int64_t end) {
      for (int64_t piece = begin; piece < end; ++piece) {
        const int64_t first = piece * kSquaresPerPiece;
        pieces[piece] = sum(values + first, std::min(kSquaresPerPiece, count - first));
      }
    });
  });
}

void detail::TotalOfPieces(const CpuContext& /*context*/, const double* pieces, int64_t count,
                           double* total) {
  *total = std::accumulate(pieces, pieces + count, 0.0);
}

}  // namespace scull::math
