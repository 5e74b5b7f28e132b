// Internal: each Activation on vectors.
#if defined(SCULL_JIT_ACTIVATION_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SCULL_JIT_ACTIVATION_INL_H_
#undef SCULL_JIT_ACTIVATION_INL_H_
#else
#define SCULL_JIT_ACTIVATION_INL_H_
#endif

#include "paddle/fluid/operators/math/detail/activation_functions.h"
#include "paddle/fluid/operators/math/jit/exp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {

// The switch costs little beside an exponential, and is always predicted.
template <typename V, typename T = hn::TFromV<V>>
HWY_INLINE V Activate(Activation activation, V x) {
  switch (activation) {
    case Activation::kRelu:
      return AtLeast(x, Splat<T>(0));
    case Activation::kSigmoid:
      return Sigmoid(x);
    case Activation::kClampedSigmoid:
      return ClampedSigmoid(x, Splat<T>(detail::kSigmoidLow), Splat<T>(detail::kSigmoidHigh));
    case Activation::kTanh:
      return Tanh(x);
    default:
      return x;
  }
}

// The gradient of x, from the output y and its gradient.
template <typename V, typename T = hn::TFromV<V>>
HWY_INLINE V ActivationGrad(Activation activation, V y, V dy) {
  switch (activation) {
    case Activation::kRelu:
      return hn::IfThenElseZero(hn::Gt(y, Splat<T>(0)), dy);
    case Activation::kSigmoid:
    case Activation::kClampedSigmoid:
      return hn::Mul(dy, hn::Mul(y, hn::Sub(Splat<T>(1), y)));
    case Activation::kTanh:
      return hn::Mul(dy, hn::NegMulAdd(y, y, Splat<T>(1)));
    default:
      return dy;
  }
}

}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
