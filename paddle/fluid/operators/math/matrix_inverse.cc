#include "paddle/fluid/operators/math/matrix_inverse.h"

#include <algorithm>

#include "paddle/fluid/operators/math/blas.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/matmul.h"
#include "paddle/fluid/operators/math/detail/matrices.h"
#include "paddle/fluid/operators/math/detail/matrix_inverse.h"
#include "paddle/fluid/operators/math/jit/matrix_inverse_kernels.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math {
namespace {

// Up to this size, a vector's worth of matrices fits the first-level cache.
constexpr int64_t kLargestInLanes = 20;

void CheckSquare(ArgumentCheck& check, const char* name, const Tensor& x) {
  check.Input(name, x).Float().Must(x.rank() >= 2 && x.dim(x.rank() - 2) == x.columns(),
                                    "hold square matrices");
}

template <typename T>
void InvertInLanes(const CpuContext& context, int64_t count, int64_t n, const T* x, T* y) {
  const auto& kernels = jit::Get<jit::MatrixInverseKernels<T>>(context);
  const int64_t lanes = kernels.lanes();
  const int64_t size = n * n;
  context.ParallelFor(CeilDiv(count, lanes), size * (n + 4) * 8, [&](int64_t begin, int64_t end) {
    Scratch scratch(context);
    T* const workspace = scratch.Take<T>((size + n) * lanes);
    for (int64_t first = begin * lanes; first < end * lanes; first += lanes) {
      const int64_t singular = kernels.invert_lanes(std::min(lanes, count - first), n,
                                                    x + first * size, y + first * size, workspace);
      SCULL_ENFORCE(singular < 0, detail::kSingularMessage, first + singular);
    }
  });
}

// Returns false for a singular matrix.
template <typename T>
bool EliminateByPanels(const CpuContext& context, Matrix<T> a, int* pivots) {
  const int64_t n = a.rows;
  const auto eliminate = jit::Get<jit::MatrixInverseKernels<T>>(context).eliminate;
  if (n <= detail::kLargestUnblocked) return eliminate(a, 0, pivots);
  Scratch scratch(context);
  const Matrix<T> panels = TakeMatrix<T>(scratch, n, detail::kInversePanel);
  const Matrix<T> pivot_rows = TakeMatrix<T>(scratch, detail::kInversePanel, n);
  for (int64_t first = 0; first < n; first += detail::kInversePanel) {
    const int64_t width = std::min(detail::kInversePanel, n - first);
    const Matrix<T> panel = panels.Columns(0, width);
    for (int64_t i = 0; i < n; ++i) {
      std::copy_n(a[i] + first, width, panel[i]);
      std::fill_n(a[i] + first, width, 0);
    }
    if (!eliminate(panel, first, pivots)) return false;
    for (int64_t k = first; k < first + width; ++k) {
      std::copy_n(a[pivots[k]], n, pivot_rows[k - first]);
      if (pivots[k] != k) std::copy_n(a[k], n, a[pivots[k]]);
      std::fill_n(a[k], n, 0);
      pivot_rows[k - first][k] = 1;
    }
    detail::Matmul<T>(context, panel, pivot_rows.Rows(0, width), a, {.accumulate = true});
  }
  return true;
}

template <typename T>
void InvertOneByOne(const CpuContext& context, int64_t count, int64_t n, const T* x, T* y) {
  context.ParallelFor(count, n * n * n / 2, [&](int64_t begin, int64_t end) {
    Scratch scratch(context);
    int* const pivots = scratch.Take<int>(n);
    for (int64_t index = begin; index < end; ++index) {
      const Matrix<T> a{y + index * n * n, n, n, n};
      if (x != y) std::copy_n(x + index * n * n, n * n, a.data);
      SCULL_ENFORCE(EliminateByPanels(context, a, pivots), detail::kSingularMessage, index);
      for (int64_t i = 0; i < n; ++i) detail::UndoPivoting(a[i], n, pivots);
    }
  });
}

}  // namespace

template <typename Context>
void MatrixInverseFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                               Tensor* y) const {
  ArgumentCheck check(context, "inverse");
  CheckSquare(check, "x", x);
  check.Output("y", y, x.dtype(), x.shape(), {.lod = x.lod(), .in_place = {&x}});
  if (x.numel() > 0) detail::Invert(context, x.rows() / x.columns(), x.columns(), x, y);
}

template <typename Context>
void MatrixInverseGradFunctor<Context>::operator()(const Context& context, const Tensor& y,
                                                   const Tensor& dy, Tensor* dx) const {
  ArgumentCheck check(context, "inverse_grad");
  CheckSquare(check, "y", y);
  check.Input("dy", dy).Like(y);
  check.Output("dx", dx, y.dtype(), y.shape());
  Scratch scratch(context);
  Tensor left(scratch.allocator());
  MatMulFunctor<Context>({.transpose_x = true})(context, y, dy, &left);
  MatMulFunctor<Context>({.transpose_y = true, .alpha = -1})(context, left, y, dx);
}

SCULL_INSTANTIATE_FUNCTOR(MatrixInverseFunctor);
SCULL_INSTANTIATE_FUNCTOR(MatrixInverseGradFunctor);

void detail::Invert(const CpuContext& context, int64_t count, int64_t n, const Tensor& x,
                    Tensor* y) {
  VisitFloat(x.dtype(), [&]<typename T>() {
    const auto invert = n <= kLargestInLanes ? InvertInLanes<T> : InvertOneByOne<T>;
    invert(context, count, n, x.data<T>(), y->data<T>());
  });
}

}  // namespace scull::math
