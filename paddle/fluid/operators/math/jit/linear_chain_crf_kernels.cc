#include "paddle/fluid/operators/math/jit/linear_chain_crf_kernels.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "paddle/fluid/platform/integer_math.h"

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/linear_chain_crf_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/exp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

template <typename T>
using Limits = std::numeric_limits<T>;

// Terms that underflow are far below the rounding error of a sum that is at least this.
template <typename T>
constexpr T kLeastSum = Limits<T>::min() / Limits<T>::epsilon() / Limits<T>::epsilon();

template <typename T>
CrfWeights<T> Prepare(Matrix<const T> transition, Scratch& scratch) {
  const int64_t tags = transition.columns;
  const int64_t stride = RoundUp(tags, Lanes<T>());
  const Matrix<T> packed{scratch.Take<T>((2 * tags + 1) * stride), 2 * tags + 1, tags, stride};
  std::fill_n(packed.data, packed.rows * stride, 0);
  const Matrix<T> from = packed.Rows(0, tags);
  const Matrix<T> into = packed.Rows(tags, tags);
  T* const peak = packed[2 * tags];
  ForEachVector<T>(tags, [&](int64_t j, auto lanes) HWY_ATTR {
    Vec<T> max = Splat<T>(Limits<T>::lowest());
    for (int64_t i = 0; i < tags; ++i) max = hn::Max(max, lanes.Load(transition[2 + i] + j));
    lanes.Store(max, peak + j);
    for (int64_t i = 0; i < tags; ++i) {
      lanes.Store(ExpOfNonPositive(hn::Sub(lanes.Load(transition[2 + i] + j), max)), from[i] + j);
    }
  });
  for (int64_t j = 0; j < tags; ++j) {
    for (int64_t i = 0; i < tags; ++i) into[j][i] = from[i][j];
  }
  return {transition[0], transition[1], peak, from, into};
}

// y = x m, four vectors of columns at a time while there are that many.
template <typename T>
HWY_FLATTEN HWY_NOINLINE void Multiply(const T* x, Matrix<const T> m, T* y) {
  const Whole<T> whole;
  const int64_t n = Lanes<T>();
  const auto store = [&](Vec<T> sum, int64_t j) HWY_ATTR {
    if (j + n <= m.columns) return whole.Store(sum, y + j);
    Partial<T>{static_cast<size_t>(m.columns - j)}.Store(sum, y + j);
  };
  int64_t j = 0;
  for (; j + 4 * n <= m.stride; j += 4 * n) {
    Vec<T> sum0 = Splat<T>(0), sum1 = sum0, sum2 = sum0, sum3 = sum0;
    for (int64_t i = 0; i < m.rows; ++i) {
      const Vec<T> factor = hn::Set(Tag<T>(), x[i]);
      sum0 = hn::MulAdd(factor, whole.Load(m[i] + j), sum0);
      sum1 = hn::MulAdd(factor, whole.Load(m[i] + j + n), sum1);
      sum2 = hn::MulAdd(factor, whole.Load(m[i] + j + 2 * n), sum2);
      sum3 = hn::MulAdd(factor, whole.Load(m[i] + j + 3 * n), sum3);
    }
    whole.Store(sum0, y + j);
    whole.Store(sum1, y + j + n);
    whole.Store(sum2, y + j + 2 * n);
    store(sum3, j + 3 * n);
  }
  for (; j < m.stride; j += n) {
    Vec<T> sum = Splat<T>(0);
    for (int64_t i = 0; i < m.rows; ++i) {
      sum = hn::MulAdd(hn::Set(Tag<T>(), x[i]), whole.Load(m[i] + j), sum);
    }
    store(sum, j);
  }
}

template <typename T>
HWY_FLATTEN double Forward(const CrfWeights<T>& weights, Matrix<const T> emission, Matrix<T> alpha,
                           Matrix<T> arrival) {
  const int64_t tags = emission.columns;
  const Vec<T> one = Splat<T>(1);
  double total = 0;
  T previous_sum = 1;
  std::fill_n(arrival[0], tags, 1);
  for (int64_t t = 0; t < emission.rows; ++t) {
    const auto score = [&](int64_t j, auto lanes) HWY_ATTR {
      const Vec<T> sum = hn::Add(lanes.Load(emission[t] + j),
                                 lanes.Load((t == 0 ? weights.start : weights.peak) + j));
      return t + 1 < emission.rows ? sum : hn::Add(sum, lanes.Load(weights.end + j));
    };
    Vec<T> max = Splat<T>(Limits<T>::lowest());
    ForEachVector<T>(tags, [&](int64_t j, auto lanes) HWY_ATTR {
      max = hn::Max(max, lanes.KeepOr(max, score(j, lanes)));
    });
    max = hn::MaxOfLanes(Tag<T>(), max);
    if (t > 0) Multiply<T>(alpha[t - 1], weights.from, arrival[t]);

    Vec<T> least = one;
    Vec<T> sum = Splat<T>(0);
    ForEachVector<T>(tags, [&](int64_t j, auto lanes) HWY_ATTR {
      const Vec<T> arrived = lanes.LoadOr(one, arrival[t] + j);
      const Vec<T> mass = hn::Mul(arrived, ExpOfNonPositive(hn::Sub(score(j, lanes), max)));
      lanes.Store(mass, alpha[t] + j);
      least = hn::Min(least, arrived);
      sum = hn::Add(sum, lanes.KeepOr(Splat<T>(0), mass));
    });
    // The terms of an arrival underflowed before their row was divided by its sum.
    if (hn::GetLane(hn::MinOfLanes(Tag<T>(), least)) * previous_sum < kLeastSum<T>) return NAN;
    previous_sum = hn::GetLane(hn::SumOfLanes(Tag<T>(), sum));
    if (!(previous_sum >= kLeastSum<T>)) return NAN;
    const Vec<T> norm = hn::Set(Tag<T>(), 1 / previous_sum);
    ForEachVector<T>(tags, [&](int64_t j, auto lanes) HWY_ATTR {
      lanes.Store(hn::Mul(lanes.Load(alpha[t] + j), norm), alpha[t] + j);
    });
    total += hn::GetLane(max) + std::log(double{previous_sum});
  }
  return total;
}

template <typename T>
HWY_FLATTEN void Backward(const CrfWeights<T>& weights, T scale, Matrix<const T> alpha,
                          Matrix<T> arrival, Matrix<T> marginal) {
  const int64_t tags = alpha.columns;
  std::fill_n(marginal[alpha.rows - 1], tags, scale);
  for (int64_t t = alpha.rows - 1; t >= 0; --t) {
    ForEachVector<T>(tags, [&](int64_t j, auto lanes) HWY_ATTR {
      const Vec<T> mass = hn::Mul(lanes.Load(marginal[t] + j), lanes.Load(alpha[t] + j));
      lanes.Store(mass, marginal[t] + j);
      lanes.Store(hn::Div(mass, lanes.LoadOr(Splat<T>(1), arrival[t] + j)), arrival[t] + j);
    });
    if (t > 0) Multiply<T>(arrival[t], weights.into, marginal[t - 1]);
  }
  std::fill_n(arrival[0], tags, 0);
}

template <typename T>
const LinearChainCrfKernels<T>& Table() {
  static constexpr LinearChainCrfKernels<T> kKernels = {Prepare<T>, Forward<T>, Backward<T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const LinearChainCrfKernels<T>& LinearChainCrfKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(LinearChainCrfKernels, Table<T>, isa);
}

template struct LinearChainCrfKernels<float>;
template struct LinearChainCrfKernels<double>;

}  // namespace scull::math::jit
#endif
