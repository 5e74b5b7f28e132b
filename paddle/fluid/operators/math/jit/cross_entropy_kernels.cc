#include "paddle/fluid/operators/math/jit/cross_entropy_kernels.h"

#include <algorithm>
#include <limits>

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/cross_entropy_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/exp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

// Runs of this many vectors add up in double, so that the error does not grow with the row.
constexpr int64_t kRunVectors = 32;
// How far a logit may lie above the shift. Rounding their difference costs half as many epsilons.
constexpr double kHeadroom = 16;

template <typename T>
HWY_INLINE double Total(Vec<T> values) {
  return hn::GetLane(hn::SumOfLanes(Tag<T>(), values));
}

// sum(e^(x - shift)), which holds only if `max` turns out to be within the headroom.
template <typename T>
HWY_FLATTEN HWY_NOINLINE double Sweep(const T* x, int64_t count, T shift, T* powers, T& max) {
  const int64_t run = kRunVectors * Lanes<T>();
  const Vec<T> shifts = hn::Set(Tag<T>(), shift);
  Vec<T> maxima = Splat<T>(std::numeric_limits<T>::lowest());
  double total = 0;
  for (int64_t first = 0; first < count; first += run) {
    Vec<T> sum = Splat<T>(0);
    ForEachVector<T>(std::min(run, count - first), [&](int64_t i, auto lanes) HWY_ATTR {
      const Vec<T> logits = lanes.LoadOr(shifts, x + first + i);
      const Vec<T> power = ExpOfNonPositive(hn::Sub(logits, shifts));
      if (powers != nullptr) lanes.Store(power, powers + first + i);
      maxima = hn::Max(maxima, logits);
      sum = hn::Add(sum, lanes.KeepOr(Splat<T>(0), power));
    });
    total += Total<T>(sum);
  }
  max = hn::GetLane(hn::MaxOfLanes(Tag<T>(), maxima));
  return total;
}

template <typename T>
ShiftedSum SumExponentials(const T* x, int64_t count, T guess, T* powers) {
  T max;
  const double sum = Sweep(x, count, guess, powers, max);
  if (max - guess <= kHeadroom) return {guess, sum};
  const T shift = max;
  return {shift, Sweep(x, count, shift, powers, max)};
}

template <typename T>
HWY_FLATTEN WeightedLogits Weigh(const T* x, const T* weights, int64_t count, double shift) {
  const int64_t run = kRunVectors * Lanes<T>();
  const Vec<T> zero = Splat<T>(0);
  WeightedLogits total = {0, 0};
  for (int64_t first = 0; first < count; first += run) {
    Vec<T> weight_sum = zero;
    Vec<T> logit_sum = zero;
    ForEachVector<T>(std::min(run, count - first), [&](int64_t i, auto lanes) HWY_ATTR {
      const Vec<T> weight = lanes.Load(weights + first + i);
      const Vec<T> logit = hn::Sub(lanes.Load(x + first + i), Splat<T>(shift));
      weight_sum = hn::Add(weight_sum, weight);
      logit_sum = hn::MulAdd(weight, hn::IfThenZeroElse(hn::Eq(weight, zero), logit), logit_sum);
    });
    total.weights += Total<T>(weight_sum);
    total.logits += Total<T>(logit_sum);
  }
  return total;
}

template <typename T>
HWY_FLATTEN void FinishGradient(T* powers, const T* weights, int64_t count, double norm, T dloss) {
  ForEachVector<T>(count, [=](int64_t i, auto lanes) HWY_ATTR {
    Vec<T> p = hn::Mul(lanes.Load(powers + i), Splat<T>(norm));
    if (weights != nullptr) p = hn::Sub(p, lanes.Load(weights + i));
    lanes.Store(hn::Mul(p, Splat<T>(dloss)), powers + i);
  });
}

template <typename T>
const CrossEntropyKernels<T>& Table() {
  static constexpr CrossEntropyKernels<T> kKernels = {SumExponentials<T>, Weigh<T>,
                                                      FinishGradient<T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const CrossEntropyKernels<T>& CrossEntropyKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(CrossEntropyKernels, Table<T>, isa);
}

template struct CrossEntropyKernels<float>;
template struct CrossEntropyKernels<double>;

}  // namespace scull::math::jit
#endif
