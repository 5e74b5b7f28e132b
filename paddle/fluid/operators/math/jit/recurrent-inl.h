// Internal: what the recurrent cells' kernels share.
#if defined(SCULL_JIT_RECURRENT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SCULL_JIT_RECURRENT_INL_H_
#undef SCULL_JIT_RECURRENT_INL_H_
#else
#define SCULL_JIT_RECURRENT_INL_H_
#endif

#include "paddle/fluid/operators/math/jit/activation-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {

// (1 - t) a + t b, which is exact at both ends.
template <typename V>
HWY_INLINE V Blend(V a, V b, V t) {
  return hn::MulAdd(t, b, hn::NegMulAdd(t, a, a));
}

template <typename Access, typename T>
HWY_INLINE Vec<T> LoadOrZero(Access lanes, const T* row, int64_t at) {
  return row != nullptr ? lanes.Load(row + at) : Splat<T>(0);
}

}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
