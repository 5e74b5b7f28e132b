// Internal: e^x, and the sigmoid and tanh built on it. All keep NaN.
#if defined(SCULL_JIT_EXP_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SCULL_JIT_EXP_INL_H_
#undef SCULL_JIT_EXP_INL_H_
#else
#define SCULL_JIT_EXP_INL_H_
#endif

#include <limits>
#include <numbers>

#include "paddle/fluid/operators/math/jit/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {

// e^x is a normal number for |x| up to this.
template <typename T>
constexpr double kExpRange = sizeof(T) == 4 ? 87.3 : 708.3;

// (e^r - 1 - r) / r^2 for |r| <= ln(2) / 2.
template <typename V, typename T = hn::TFromV<V>>
HWY_INLINE V ExpRemainder(V r) {
  if constexpr (sizeof(T) == 4) {
    // Fitted at Chebyshev nodes; the error in e^r - 1 is under half a unit in the last place.
    V sum = hn::MulAdd(Splat<T>(1.39263e-3), r, Splat<T>(8.36323e-3));
    sum = hn::MulAdd(sum, r, Splat<T>(4.166655e-2));
    sum = hn::MulAdd(sum, r, Splat<T>(1.6666577e-1));
    return hn::MulAdd(sum, r, Splat<T>(0.5));
  } else {
    double coefficient = 1 / 6227020800.0;  // Taylor's series, from 1 / 13! down
    V sum = Splat<T>(coefficient);
    for (int k = 13; k > 2; --k) sum = hn::MulAdd(sum, r, Splat<T>(coefficient *= k));
    return sum;
  }
}

// Splits e^x into power * (1 + result), where power is 2^n. Needs |x| <= kExpRange.
template <typename V, typename T = hn::TFromV<V>>
HWY_INLINE V SplitExp(V x, V& power) {
  constexpr int kMantissaBits = std::numeric_limits<T>::digits - 1;
  constexpr int kExponentBias = std::numeric_limits<T>::max_exponent - 1;
  // Adding this rounds to an integer, and leaves that plus the exponent's bias in the lowest bits.
  const V shifter = Splat<T>(1.5 * (int64_t{1} << kMantissaBits) + kExponentBias);
  const V shifted = hn::MulAdd(x, Splat<T>(std::numbers::log2e), shifter);
  const V n = hn::Sub(shifted, shifter);
  const hn::RebindToUnsigned<Tag<T>> bits;
  power = hn::BitCast(Tag<T>(), hn::ShiftLeft<kMantissaBits>(hn::BitCast(bits, shifted)));

  // ln(2) in two parts, the first so short that its product with n is exact.
  V r = hn::NegMulAdd(n, Splat<T>(355.0 / 512), x);
  r = hn::NegMulAdd(n, Splat<T>(-2.121944400546905827679e-4), r);
  return hn::MulAdd(hn::Mul(r, r), ExpRemainder(r), r);
}

// e^x for x <= 0, as softmax needs. Within 2 ULP; results below e^-kExpRange become 0.
template <typename V, typename T = hn::TFromV<V>>
HWY_INLINE V ExpOfNonPositive(V x) {
  V power;
  const V fraction = SplitExp(x, power);
  return hn::IfThenZeroElse(hn::Lt(x, Splat<T>(-kExpRange<T>)), hn::MulAdd(power, fraction, power));
}

// The same for any x. It overflows to infinity where the exact result does.
template <typename V, typename T = hn::TFromV<V>>
HWY_INLINE V Exp(V x) {
  const auto large = hn::Gt(x, Splat<T>(kExpRange<T>));
  const V reduced = hn::IfThenElse(large, hn::Sub(x, Splat<T>(2)), x);
  const V result = ExpOfNonPositive(AtMost(reduced, Splat<T>(kExpRange<T> + 1)));
  return hn::IfThenElse(large, hn::Mul(result, Splat<T>(std::numbers::e * std::numbers::e)),
                        result);
}

// 1 / (1 + e^-z) with z = clamp(x, low, high), both within kExpRange. Within 3 ULP.
template <typename V, typename T = hn::TFromV<V>>
HWY_INLINE V ClampedSigmoid(V x, V low, V high) {
  V power;
  const V fraction = SplitExp(hn::Neg(AtMost(AtLeast(x, low), high)), power);
  const V one = Splat<T>(1);
  return hn::Div(one, hn::MulAdd(power, fraction, hn::Add(power, one)));
}

// Within 3 ULP; results below e^-kExpRange become 0.
template <typename V, typename T = hn::TFromV<V>>
HWY_INLINE V Sigmoid(V x) {
  const V low = Splat<T>(-kExpRange<T>);
  return hn::IfThenZeroElse(hn::Lt(x, low), ClampedSigmoid(x, low, Splat<T>(40)));
}

// m / (m + 2) with m = e^2x - 1, which does not cancel near 0. Within 4 ULP.
template <typename V, typename T = hn::TFromV<V>>
HWY_INLINE V Tanh(V x) {
  V power;
  const V fraction = SplitExp(AtMost(AtLeast(hn::Add(x, x), Splat<T>(-40)), Splat<T>(40)), power);
  const V m = hn::MulAdd(power, fraction, hn::Sub(power, Splat<T>(1)));
  return hn::Div(m, hn::Add(m, Splat<T>(2)));
}

}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
