// Internal: a shorter exponential than that of exp-inl.h, for arguments that are rounded already.
#if defined(SCULL_JIT_QUICK_EXP_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SCULL_JIT_QUICK_EXP_INL_H_
#undef SCULL_JIT_QUICK_EXP_INL_H_
#else
#define SCULL_JIT_QUICK_EXP_INL_H_
#endif

#include <numbers>

#include "paddle/fluid/operators/math/jit/exp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {

// e^(-rate x) for x >= 0 and a positive rate: within 3 ULP of that for an x within 1 ULP. Results
// below about 2^-126 become 0, and NaN stays NaN.
template <typename V, typename T = hn::TFromV<V>>
HWY_INLINE V Decay(V x, double rate = 1) {
  if constexpr (sizeof(T) == 8) {
    return ExpOfNonPositive(hn::Mul(x, Splat<T>(-rate)));
  } else {
    // It is 2^n 2^r, with n found as in SplitExp. At n = -127 all the bits of that power are 0.
    const double slope = -rate * std::numbers::log2e;
    x = AtMost(x, Splat<T>(-127 / slope));
    const V shifter = Splat<T>(1.5 * (1 << 23) + 127);
    const V shifted = hn::MulAdd(x, Splat<T>(slope), shifter);
    const V r = hn::MulAdd(x, Splat<T>(slope), hn::Sub(shifter, shifted));
    const hn::RebindToUnsigned<Tag<T>> bits;
    const V power = hn::BitCast(Tag<T>(), hn::ShiftLeft<23>(hn::BitCast(bits, shifted)));
    // A minimax fit for |r| <= 1/2, with a relative error of 9e-8.
    V sum = hn::MulAdd(Splat<T>(1.32647424e-3), r, Splat<T>(9.67151765e-3));
    sum = hn::MulAdd(sum, r, Splat<T>(5.55073358e-2));
    sum = hn::MulAdd(sum, r, Splat<T>(0.240222424));
    sum = hn::MulAdd(sum, r, Splat<T>(0.693147004));
    return hn::Mul(hn::MulAdd(sum, r, Splat<T>(1)), power);
  }
}

}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
