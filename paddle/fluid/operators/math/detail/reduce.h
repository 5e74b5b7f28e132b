// Internal: what the devices share of reduce. Sums are in axis_sum.h.
#pragma once

#include <limits>

#include "paddle/fluid/operators/math/detail/axis_sum.h"
#include "paddle/fluid/operators/math/detail/binary_math.h"
#include "paddle/fluid/platform/gpu/half.h"

namespace scull::math::detail {

// Here `op` is kMultiply, kMax or kMin, a layout is packed, and no output is empty.

template <typename T>
constexpr T IdentityOf(BinaryOp op) {
  using Limits = std::numeric_limits<T>;
  if (op == BinaryOp::kMultiply) return 1;
  if constexpr (Limits::has_infinity) {
    return op == BinaryOp::kMax ? -Limits::infinity() : Limits::infinity();
  } else {
    return op == BinaryOp::kMax ? Limits::lowest() : Limits::max();
  }
}

// Whether `x` is strictly more extreme than `best`. A NaN is more so than any number.
template <typename T>
SCULL_HOST_DEVICE inline bool Beats(BinaryOp op, T x, T best) {
  // NOLINTNEXTLINE(misc-redundant-expression): a test for NaN
  return best == best && !(op == BinaryOp::kMax ? x <= best : x >= best);
}

// y[o, i] = x(o, k, i) combined over k.
void FoldAxis(const CpuContext& context, BinaryOp op, const AxisSum& layout, const Tensor& x,
              Tensor* y);
void FoldAxis(const GpuContext& context, BinaryOp op, const AxisSum& layout, const Tensor& x,
              Tensor* y);

// indices[o, i] = the first k that no other beats.
void FindExtremes(const CpuContext& context, BinaryOp op, const AxisSum& layout, const Tensor& x,
                  int64_t* indices);
void FindExtremes(const GpuContext& context, BinaryOp op, const AxisSum& layout, const Tensor& x,
                  int64_t* indices);

// Where in x each product starts, and its factors from there.
struct Products {
  StridedLoops<1> starts;
  StridedLoops<1> factors;
};

// The gradient of one product: dy times the factors before each, times those after. Dividing the
// product by the factor would fail where that is 0.
template <typename T>
SCULL_HOST_DEVICE inline void SpreadOverFactors(const Products& products, int64_t product,
                                                const T* x, const T* dy, T* dx) {
  const int64_t start = products.starts.At(product)[0];
  const int64_t count = products.factors.Count();
  auto running = gpu::Widen(dy[product]);
  for (int64_t k = 0; k < count; ++k) {
    const int64_t at = start + products.factors.At(k)[0];
    dx[at] = gpu::Narrow<T>(running);
    running *= gpu::Widen(x[at]);
  }
  running = 1;
  for (int64_t k = count - 1; k >= 0; --k) {
    const int64_t at = start + products.factors.At(k)[0];
    dx[at] = gpu::Narrow<T>(gpu::Widen(dx[at]) * running);
    running *= gpu::Widen(x[at]);
  }
}

void ProductGrad(const CpuContext& context, const Products& products, const Tensor& x,
                 const Tensor& dy, Tensor* dx);
void ProductGrad(const GpuContext& context, const Products& products, const Tensor& x,
                 const Tensor& dy, Tensor* dx);

}  // namespace scull::math::detail
