// Internal: vectors for rows that are too short to pay for a masked tail.
#if defined(SCULL_JIT_FITTING_VECTOR_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SCULL_JIT_FITTING_VECTOR_INL_H_
#undef SCULL_JIT_FITTING_VECTOR_INL_H_
#else
#define SCULL_JIT_FITTING_VECTOR_INL_H_
#endif

#include <type_traits>

#include "paddle/fluid/operators/math/jit/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {

// Calls `body(d)` with the tag of the widest vector that has at most `columns` lanes. A row's last
// vector can then overlap the one before it. Doubles go one by one. The lambda needs HWY_ATTR.
template <typename T, typename Body>
HWY_INLINE void WithFittingVector(int64_t columns, const Body& body) {
  if constexpr (std::is_same_v<T, float>) {
    if (columns >= Lanes<T>()) return body(Tag<T>());
    if (columns >= 8) return body(hn::CappedTag<T, 8>());
    if (columns >= 4) return body(hn::CappedTag<T, 4>());
  }
  body(hn::CappedTag<T, 1>());
}

}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
