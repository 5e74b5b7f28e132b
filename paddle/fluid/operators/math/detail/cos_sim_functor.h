// Internal: what the devices share of cos_sim_functor.
#pragma once

#include "paddle/fluid/operators/math/detail/optional_data.h"
#include "paddle/fluid/operators/math/detail/sequence_runs.h"

namespace scull::math::detail {

inline constexpr double kLeastSquaredNorm = 1e-8;

template <typename Real>
struct RowProducts {
  constexpr RowProducts operator+(const RowProducts& other) const {
    return {xx + other.xx, xy + other.xy, yy + other.yy};
  }

  Real xx;
  Real xy;
  Real yy;
};

// A call as kernels see it. What is absent is null.
template <typename T>
struct CosSimArrays {
  Matrix<const T> x;
  Matrix<const T> y;  // a single row has a stride of 0
  T* z;
  T* x_norm;
  T* y_norm;
  const T* dz;
  Matrix<T> dx;
  Matrix<T> dy;
};

// The forward pass, or with `dz` the gradient. dy has a row for each of x's.
struct CosSimCall {
  template <typename T>
  CosSimArrays<T> Arrays() const {
    Matrix<const T> y_rows = StepRows<T>(y);
    if (y_rows.rows == 1) y_rows.stride = 0;
    return {StepRows<T>(x),        y_rows,
            DataOrNull<T>(z),      DataOrNull<T>(x_norm),
            DataOrNull<T>(y_norm), DataOrNull<T>(dz),
            StepRowsOrNone<T>(dx), StepRowsOrNone<T>(dy)};
  }

  const Tensor& x;
  const Tensor& y;
  Tensor* z = nullptr;
  Tensor* x_norm = nullptr;
  Tensor* y_norm = nullptr;
  const Tensor* dz = nullptr;
  Tensor* dx = nullptr;
  Tensor* dy = nullptr;
};

void CosSim(const CpuContext& context, const CosSimCall& call);
void CosSim(const GpuContext& context, const CosSimCall& call);

}  // namespace scull::math::detail
