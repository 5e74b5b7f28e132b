#include "paddle/fluid/operators/math/jit/matrix_inverse_kernels.h"

#include <algorithm>
#include <cmath>

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/matrix_inverse_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"
#include "paddle/fluid/operators/math/jit/transposed_copy-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

// Matrices side by side: element (i, j) of all of them is one vector. Row n holds the pivots.
template <typename T>
class LaneMatrices {
 public:
  LaneMatrices(int64_t n, T* data) : n_(n), data_(data) {}

  // Swaps each lane's largest candidate, or a NaN, into row k, and returns it.
  HWY_INLINE Vec<T> Pivot(int64_t k) const {
    Vec<T> best = Splat<T>(-1);
    Vec<T> row = Number(k);
    for (int64_t i = k; i < n_; ++i) {
      const Vec<T> size = hn::Abs(Get(i, k));
      const auto better = hn::Or(hn::Gt(size, best), hn::IsNaN(size));
      best = hn::IfThenElse(better, size, best);
      row = hn::IfThenElse(better, Number(i), row);
    }
    Set(n_, k, row);
    SwapLines(k, n_, 1);
    return Get(k, k);
  }

  HWY_INLINE void Eliminate(int64_t k, Vec<T> pivot) const {
    Set(k, k, Splat<T>(1));
    for (int64_t i = 0; i < n_; ++i) {
      if (i == k) continue;
      const Vec<T> factor = hn::Div(Get(i, k), pivot);
      Set(i, k, Splat<T>(0));
      for (int64_t j = 0; j < n_; ++j) Set(i, j, hn::NegMulAdd(factor, Get(k, j), Get(i, j)));
    }
    const Vec<T> reciprocal = hn::Div(Splat<T>(1), pivot);
    for (int64_t j = 0; j < n_; ++j) Set(k, j, hn::Mul(Get(k, j), reciprocal));
  }

  HWY_INLINE void UndoPivoting() const {
    for (int64_t k = n_ - 1; k >= 0; --k) SwapLines(k, 1, n_);
  }

 private:
  static HWY_INLINE Vec<T> Number(int64_t i) { return hn::Set(Tag<T>(), static_cast<T>(i)); }
  HWY_INLINE Vec<T> Get(int64_t i, int64_t j) const {
    return Whole<T>().Load(data_ + (i * n_ + j) * Lanes<T>());
  }
  HWY_INLINE void Set(int64_t i, int64_t j, Vec<T> value) const {
    Whole<T>().Store(value, data_ + (i * n_ + j) * Lanes<T>());
  }

  // Swaps row or column k with that of each lane's pivot. Lines lie `across` elements apart.
  HWY_INLINE void SwapLines(int64_t k, int64_t across, int64_t along) const {
    const Vec<T> chosen = Get(n_, k);
    for (int64_t i = k + 1; i < n_; ++i) {
      const auto swap = hn::Eq(chosen, Number(i));
      if (hn::AllFalse(Tag<T>(), swap)) continue;
      for (int64_t j = 0; j < n_ * along; j += along) {
        const Vec<T> a = Get(0, k * across + j);
        const Vec<T> b = Get(0, i * across + j);
        Set(0, k * across + j, hn::IfThenElse(swap, b, a));
        Set(0, i * across + j, hn::IfThenElse(swap, a, b));
      }
    }
  }

  int64_t n_;
  T* data_;
};

template <typename T>
int64_t InvertLanes(int64_t count, int64_t n, const T* x, T* y, T* workspace) {
  const int64_t size = n * n;
  CopyTransposed<T>({x, count, size, size}, workspace, Lanes<T>(), /*pad=*/true);
  const LaneMatrices<T> matrices(n, workspace);
  auto singular = hn::FirstN(Tag<T>(), 0);
  for (int64_t k = 0; k < n; ++k) {
    const Vec<T> pivot = matrices.Pivot(k);
    singular = hn::Or(singular, hn::Eq(pivot, Splat<T>(0)));
    matrices.Eliminate(k, pivot);
  }
  matrices.UndoPivoting();
  CopyTransposed<T>({workspace, size, count, Lanes<T>()}, y, size, /*pad=*/false);
  return hn::FindFirstTrue(Tag<T>(), singular);
}

template <typename T>
HWY_FLATTEN bool EliminatePanel(Matrix<T> panel, int64_t first, int* pivots) {
  for (int64_t column = 0; column < panel.columns; ++column) {
    const int64_t k = first + column;
    T best = 0;
    for (int64_t i = k; i < panel.rows; ++i) {
      const T size = std::abs(panel[i][column]);
      if (size > best || std::isnan(size)) {
        best = size;
        pivots[k] = static_cast<int>(i);
      }
    }
    if (best == 0) return false;
    T* const pivot_row = panel[k];
    if (pivots[k] != k) std::swap_ranges(pivot_row, pivot_row + panel.columns, panel[pivots[k]]);
    const T pivot = pivot_row[column];
    // A load would stall behind a store of one element, so the column is replaced afterwards.
    for (int64_t i = 0; i < panel.rows; ++i) {
      if (i == k) continue;
      T* const row = panel[i];
      const T factor = row[column] / pivot;
      ForEachVector<T>(panel.columns, [=](int64_t j, auto lanes) HWY_ATTR {
        lanes.Store(hn::NegMulAdd(Splat<T>(factor), lanes.Load(pivot_row + j), lanes.Load(row + j)),
                    row + j);
      });
      row[column] = -factor;
    }
    ForEachVector<T>(panel.columns, [=](int64_t j, auto lanes) HWY_ATTR {
      lanes.Store(hn::Div(lanes.Load(pivot_row + j), Splat<T>(pivot)), pivot_row + j);
    });
    pivot_row[column] = 1 / pivot;
  }
  return true;
}

template <typename T>
const MatrixInverseKernels<T>& Table() {
  static constexpr MatrixInverseKernels<T> kKernels = {Lanes<T>, InvertLanes<T>, EliminatePanel<T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const MatrixInverseKernels<T>& MatrixInverseKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(MatrixInverseKernels, Table<T>, isa);
}

template struct MatrixInverseKernels<float>;
template struct MatrixInverseKernels<double>;

}  // namespace scull::math::jit
#endif
