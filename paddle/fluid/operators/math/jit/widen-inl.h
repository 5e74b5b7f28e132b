// Internal: for sums in float64 of either type.
#if defined(SCULL_JIT_WIDEN_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SCULL_JIT_WIDEN_INL_H_
#undef SCULL_JIT_WIDEN_INL_H_
#else
#define SCULL_JIT_WIDEN_INL_H_
#endif

#include "paddle/fluid/operators/math/jit/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {

// Lanes<double>() elements.
HWY_INLINE Vec<double> LoadWide(const double* from) { return hn::LoadU(Tag<double>(), from); }
HWY_INLINE Vec<double> LoadWide(const float* from) {
  return hn::PromoteTo(Tag<double>(), hn::LoadU(hn::Rebind<float, Tag<double>>(), from));
}

HWY_INLINE double TotalOfLanes(Vec<double> sums) {
  return hn::GetLane(hn::SumOfLanes(Tag<double>(), sums));
}

}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
