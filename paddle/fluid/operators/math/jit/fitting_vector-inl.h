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

// Calls `body(row, column)` for vectors of tag `d` that cover a matrix at least as wide as one.
template <typename D, typename Body>
HWY_INLINE void CoverWithVectors(D d, int64_t rows, int64_t columns, const Body& body) {
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const int64_t last = columns - lanes;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < last; column += lanes) body(row, column);
    body(row, last);
  }
}

}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
