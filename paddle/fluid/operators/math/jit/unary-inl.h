// Internal: each UnaryOp but kPow, and its derivative, on vectors of float.
#if defined(SCULL_JIT_UNARY_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SCULL_JIT_UNARY_INL_H_
#undef SCULL_JIT_UNARY_INL_H_
#else
#define SCULL_JIT_UNARY_INL_H_
#endif

#include <hwy/contrib/math/math-inl.h>

#include <cmath>

#include "paddle/fluid/operators/math/detail/unary.h"
#include "paddle/fluid/operators/math/jit/exp-inl.h"
#include "paddle/fluid/operators/math/jit/quick_exp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {

using Floats = Vec<float>;

HWY_INLINE Floats All(double value) { return Splat<float>(value); }

HWY_INLINE Floats Between(Floats x, Floats low, Floats high) {
  return AtMost(AtLeast(x, low), high);
}

// `value` where x lies strictly between the bounds, and 0 elsewhere.
HWY_INLINE Floats IfInside(Floats x, Floats low, Floats high, Floats value) {
  return hn::IfThenElseZero(hn::And(hn::Gt(x, low), hn::Lt(x, high)), value);
}

// Highway's logarithm takes only positive, finite numbers.
HWY_INLINE Floats Logarithm(Floats x) {
  const Floats infinity = All(INFINITY);
  const Floats positive = hn::IfThenElse(hn::Lt(x, infinity), hn::Log(Tag<float>(), x), infinity);
  const Floats other = hn::IfThenElse(hn::Eq(x, All(0)), hn::Neg(infinity), All(NAN));
  return hn::IfThenElse(hn::Gt(x, All(0)), positive, other);
}

// e^(-x^2 / 2).
HWY_INLINE Floats Bell(Floats x) { return Decay(hn::Mul(x, x), 0.5); }

// The tail beyond |x| is Bell(x) times a smooth function of u = 1 / (1 + 0.3 |x|). Its polynomial
// is fitted at Chebyshev nodes for |x| up to 13.3, to a relative error of 8e-8.
HWY_INLINE Floats NormalDistribution(Floats x, Floats bell) {
  const Floats u = hn::Div(All(1), hn::MulAdd(hn::Abs(x), All(0.3), All(1)));
  Floats sum = hn::MulAdd(All(0.0035754135), u, All(0.0197918696));
  sum = hn::MulAdd(sum, u, All(-0.127514958));
  sum = hn::MulAdd(sum, u, All(0.175974026));
  sum = hn::MulAdd(sum, u, All(-0.0351453954));
  sum = hn::MulAdd(sum, u, All(0.121682054));
  sum = hn::MulAdd(sum, u, All(0.101423789));
  sum = hn::MulAdd(sum, u, All(0.120575235));
  sum = hn::MulAdd(sum, u, All(0.119638004));
  const Floats tail = hn::Mul(hn::Mul(sum, u), bell);
  return hn::IfThenElse(hn::Lt(x, All(0)), tail, hn::Sub(All(1), tail));
}

HWY_INLINE Floats GeluGate(Floats x) {
  return Sigmoid(
      hn::Mul(x, hn::MulAdd(hn::Mul(x, x), All(detail::kGeluCubic), All(detail::kGeluLinear))));
}

// The derivative of x sigmoid(z), from gate = sigmoid(z) and the derivative of z.
HWY_INLINE Floats GatedSlope(Floats x, Floats gate, Floats inner) {
  return hn::MulAdd(hn::Mul(hn::Mul(gate, hn::Sub(All(1), gate)), x), inner, gate);
}

template <UnaryOp kOp>
HWY_INLINE Floats ValueAt(const detail::UnaryParameters<float>& p, Floats x) {
  using enum UnaryOp;
  if constexpr (kOp == kAbs) return hn::Abs(x);
  if constexpr (kOp == kSquare) return hn::Mul(x, x);
  if constexpr (kOp == kCube) return hn::Mul(hn::Mul(x, x), x);
  if constexpr (kOp == kClip) return Between(x, All(p.a), All(p.b));
  if constexpr (kOp == kFloor) return hn::Floor(x);
  if constexpr (kOp == kCeil) return hn::Ceil(x);
  if constexpr (kOp == kExp) return Exp(x);
  if constexpr (kOp == kLog) return Logarithm(x);
  if constexpr (kOp == kSqrt) return hn::Sqrt(x);
  if constexpr (kOp == kRsqrt) return hn::Div(All(1), hn::Sqrt(x));
  if constexpr (kOp == kReciprocal) return hn::Div(All(1), x);
  if constexpr (kOp == kLeakyRelu) {
    return hn::Mul(x, hn::IfThenElse(hn::Lt(x, All(0)), All(p.a), All(p.b)));
  }
  if constexpr (kOp == kHardSigmoid) {
    return Between(hn::MulAdd(All(p.a), x, All(p.b)), All(0), All(1));
  }
  if constexpr (kOp == kHardSwish) {
    return hn::Mul(x, hn::Mul(Between(hn::Add(x, All(p.a)), All(0), All(p.b)), All(p.inverse_c)));
  }
  if constexpr (kOp == kSwish) return hn::Mul(x, Sigmoid(hn::Mul(All(p.a), x)));
  if constexpr (kOp == kGelu) return hn::Mul(x, NormalDistribution(x, Bell(x)));
  if constexpr (kOp == kGeluTanh) return hn::Mul(x, GeluGate(x));
}

template <UnaryOp kOp>
HWY_INLINE Floats SlopeAt(const detail::UnaryParameters<float>& p, [[maybe_unused]] Floats x) {
  using enum UnaryOp;
  if constexpr (kOp == kAbs) {
    return hn::IfThenElse(hn::Gt(hn::Abs(x), All(0)), hn::CopySignToAbs(All(1), x), x);
  }
  if constexpr (kOp == kSquare) return hn::Add(x, x);
  if constexpr (kOp == kCube) return hn::Mul(hn::Mul(All(3), x), x);
  if constexpr (kOp == kClip) return IfInside(x, All(p.a), All(p.b), All(1));
  if constexpr (kOp == kFloor || kOp == kCeil) return All(0);
  if constexpr (kOp == kExp) return Exp(x);
  if constexpr (kOp == kLog) return hn::Div(All(1), x);
  if constexpr (kOp == kSqrt) return hn::Div(All(0.5), hn::Sqrt(x));
  if constexpr (kOp == kRsqrt) return hn::Div(All(-0.5), hn::Mul(x, hn::Sqrt(x)));
  if constexpr (kOp == kReciprocal) return hn::Div(All(-1), hn::Mul(x, x));
  if constexpr (kOp == kLeakyRelu) return hn::IfThenElse(hn::Lt(x, All(0)), All(p.a), All(p.b));
  if constexpr (kOp == kHardSigmoid) {
    return IfInside(hn::Add(hn::Mul(All(p.a), x), All(p.b)), All(0), All(1), All(p.a));
  }
  if constexpr (kOp == kHardSwish) {
    const Floats line = hn::Add(x, All(p.a));
    return hn::Mul(hn::Add(Between(line, All(0), All(p.b)), IfInside(line, All(0), All(p.b), x)),
                   All(p.inverse_c));
  }
  if constexpr (kOp == kSwish) return GatedSlope(x, Sigmoid(hn::Mul(All(p.a), x)), All(p.a));
  if constexpr (kOp == kGelu) {
    const Floats bell = Bell(x);
    return hn::MulAdd(hn::Mul(x, All(detail::kNormalPeak)), bell, NormalDistribution(x, bell));
  }
  if constexpr (kOp == kGeluTanh) {
    x = Between(x, All(-detail::kGeluFlat), All(detail::kGeluFlat));
    return GatedSlope(
        x, GeluGate(x),
        hn::MulAdd(hn::Mul(x, x), All(3 * detail::kGeluCubic), All(detail::kGeluLinear)));
  }
}

}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
