#include "paddle/fluid/operators/math/jit/layer_norm_kernels.h"

#include <algorithm>

#include "paddle/fluid/operators/math/detail/row_moments.h"

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/layer_norm_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"
#include "paddle/fluid/operators/math/jit/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

using detail::NormRows;
using detail::RowMoments;
using detail::SumPair;

// The sums of a and of a b over a row, where `factors(i, lanes, a, b)` sets a vector of each. Short
// runs add up in double, so the error does not grow with the width.
template <typename T, typename Factors>
HWY_INLINE SumPair<double> SumRow(int64_t width, const Factors& factors) {
  const Tag<T> d;
  const int64_t run = 64 * Lanes<T>();
  SumPair<double> total = {};
  for (int64_t first = 0; first < width; first += run) {
    Vec<T> sum = hn::Zero(d);
    Vec<T> products = hn::Zero(d);
    ForEachVector<T>(std::min(run, width - first), [&](int64_t i, auto lanes) HWY_ATTR {
      Vec<T> a;
      Vec<T> b;
      factors(first + i, lanes, a, b);
      a = lanes.KeepOr(hn::Zero(d), a);
      sum = hn::Add(sum, a);
      products = hn::MulAdd(a, lanes.KeepOr(hn::Zero(d), b), products);
    });
    total.first += hn::GetLane(hn::SumOfLanes(d, sum));
    total.second += hn::GetLane(hn::SumOfLanes(d, products));
  }
  return total;
}

// One row of x + residual, measured. The sum is cheaper to repeat than to store.
template <typename T>
class Row {
 public:
  HWY_INLINE Row(const NormRows<T>& rows, int64_t start)
      : x_(rows.x + start), residual_(rows.residual != nullptr ? rows.residual + start : nullptr) {
    const auto deviations = [&](int64_t i, auto lanes, Vec<T>& a, Vec<T>& b)
                                HWY_ATTR { a = b = Deviation(i, lanes); };
    while (!moments_.Settle(SumRow<T>(rows.width, deviations), rows.width, rows.epsilon)) {
    }
  }

  const RowMoments<T>& moments() const { return moments_; }

  template <typename Access>
  HWY_INLINE Vec<T> Normalized(int64_t i, Access lanes) const {
    return hn::Mul(hn::Sub(Deviation(i, lanes), Splat<T>(moments_.offset)),
                   Splat<T>(moments_.gain));
  }

 private:
  template <typename Access>
  HWY_INLINE Vec<T> Deviation(int64_t i, Access lanes) const {
    Vec<T> z = lanes.Load(x_ + i);
    if (residual_ != nullptr) z = hn::Add(z, lanes.Load(residual_ + i));
    return hn::MulSub(z, Splat<T>(moments_.unit), Splat<T>(moments_.center));
  }

  const T* x_;
  const T* residual_;
  RowMoments<T> moments_;
};

template <typename T>
HWY_FLATTEN void Forward(NormRows<T> rows, int64_t begin, int64_t end, T* y, T* mean, T* variance) {
  const T* const scale = rows.scale;
  const T* const bias = rows.bias;
  for (int64_t r = begin; r < end; ++r) {
    const Row<T> row(rows, r * rows.width);
    T* const out = y + r * rows.width;
    ForEachVector<T>(rows.width, [=](int64_t i, auto lanes) HWY_ATTR {
      Vec<T> value = row.Normalized(i, lanes);
      if (scale != nullptr) value = hn::Mul(value, lanes.Load(scale + i));
      if (bias != nullptr) value = hn::Add(value, lanes.Load(bias + i));
      lanes.Store(value, out + i);
    });
    if (mean != nullptr) mean[r] = row.moments().mean();
    if (variance != nullptr) variance[r] = row.moments().variance();
  }
}

// dx = (g - E[g] - n E[g n]) / deviation, where g = dy scale and n is the normalized row.
template <typename T>
HWY_FLATTEN void Backward(NormRows<T> rows, int64_t begin, int64_t end, const T* dy, T* dx,
                          T* scale_terms) {
  for (int64_t r = begin; r < end; ++r) {
    const int64_t start = r * rows.width;
    const Row<T> row(rows, start);
    const auto scaled = [&](int64_t i, auto lanes) HWY_ATTR {
      const Vec<T> value = lanes.Load(dy + start + i);
      return rows.scale != nullptr ? hn::Mul(value, lanes.Load(rows.scale + i)) : value;
    };
    const SumPair<double> sums =
        SumRow<T>(rows.width, [&](int64_t i, auto lanes, Vec<T>& g, Vec<T>& n) HWY_ATTR {
          g = scaled(i, lanes);
          n = row.Normalized(i, lanes);
          if (scale_terms == nullptr) return;
          lanes.Store(hn::Mul(lanes.Load(dy + start + i), n), scale_terms + start + i);
        });
    if (dx == nullptr) continue;
    const Vec<T> mean_g = Splat<T>(sums.first / static_cast<double>(rows.width));
    const Vec<T> mean_gn = Splat<T>(sums.second / static_cast<double>(rows.width));
    const Vec<T> gain = Splat<T>(row.moments().inverse_deviation());
    ForEachVector<T>(rows.width, [&](int64_t i, auto lanes) HWY_ATTR {
      const Vec<T> centered = hn::Sub(scaled(i, lanes), mean_g);
      lanes.Store(hn::Mul(hn::NegMulAdd(row.Normalized(i, lanes), mean_gn, centered), gain),
                  dx + start + i);
    });
  }
}

template <typename T>
const LayerNormKernels<T>& Table() {
  static constexpr LayerNormKernels<T> kKernels = {Forward<T>, Backward<T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const LayerNormKernels<T>& LayerNormKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(LayerNormKernels, Table<T>, isa);
}

template struct LayerNormKernels<float>;
template struct LayerNormKernels<double>;

}  // namespace scull::math::jit
#endif
