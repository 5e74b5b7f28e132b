// Internal: loops that own their tails, so that a kernel states its arithmetic once.
#if defined(SCULL_JIT_VECTOR_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SCULL_JIT_VECTOR_INL_H_
#undef SCULL_JIT_VECTOR_INL_H_
#else
#define SCULL_JIT_VECTOR_INL_H_
#endif

#include <hwy/highway.h>

#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using Tag = hn::ScalableTag<T>;
template <typename T>
using Vec = hn::Vec<Tag<T>>;

template <typename T>
HWY_INLINE int64_t Lanes() {
  return static_cast<int64_t>(hn::Lanes(Tag<T>()));
}

template <typename T>
HWY_INLINE Vec<T> Splat(double value) {
  return hn::Set(Tag<T>(), static_cast<T>(value));
}

// Access to a whole vector of an array.
template <typename T>
struct Whole {
  HWY_INLINE Vec<T> Load(const T* from) const { return hn::LoadU(Tag<T>(), from); }
  HWY_INLINE Vec<T> LoadOr(Vec<T> /*rest*/, const T* from) const { return Load(from); }
  HWY_INLINE Vec<T> KeepOr(Vec<T> /*rest*/, Vec<T> value) const { return value; }
  HWY_INLINE void Store(Vec<T> value, T* to) const { hn::StoreU(value, Tag<T>(), to); }
};

// Access to an array's last `count` elements, which may be none. It touches no memory beyond them.
template <typename T>
struct Partial {
  // The other lanes are zero.
  HWY_INLINE Vec<T> Load(const T* from) const {
#if HWY_MEM_OPS_MIGHT_FAULT || HWY_TARGET == HWY_SCALAR  // whose MaskedLoad always reads
    T lanes[hn::MaxLanes(Tag<T>())] = {};
    Copy(from, lanes);
    return hn::LoadU(Tag<T>(), lanes);
#else
    return hn::MaskedLoad(hn::FirstN(Tag<T>(), count), Tag<T>(), from);
#endif
  }
  // The other lanes are those of `rest`, such as the identity of a reduction.
  HWY_INLINE Vec<T> LoadOr(Vec<T> rest, const T* from) const { return KeepOr(rest, Load(from)); }
  HWY_INLINE Vec<T> KeepOr(Vec<T> rest, Vec<T> value) const {
    return hn::IfThenElse(hn::FirstN(Tag<T>(), count), value, rest);
  }
  HWY_INLINE void Store(Vec<T> value, T* to) const {
#if HWY_MEM_OPS_MIGHT_FAULT
    T lanes[hn::MaxLanes(Tag<T>())];
    hn::StoreU(value, Tag<T>(), lanes);
    Copy(lanes, to);
#else
    hn::BlendedStore(value, hn::FirstN(Tag<T>(), count), Tag<T>(), to);
#endif
  }

  size_t count;

 private:
  // The fixed trip count keeps the compiler from calling memcpy, which would spill every vector.
  HWY_INLINE void Copy(const T* from, T* to) const {
    for (size_t i = 0; i < hn::MaxLanes(Tag<T>()); ++i) {
      if (i < count) to[i] = from[i];
    }
  }
};

// Calls `body(i, lanes)` for each vector of an array of `count`, where `lanes` is a Whole or, for
// the tail, a Partial. The lambda needs HWY_ATTR.
template <typename T, typename Body>
HWY_INLINE HWY_FLATTEN void ForEachVector(int64_t count, const Body& body) {
  const int64_t lanes = Lanes<T>();
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) body(i, Whole<T>());
  if (i < count) body(i, Partial<T>{static_cast<size_t>(count - i)});
}

// max(x, low) and min(x, high) that keep a NaN in x. On x86 the second operand wins then.
template <typename V>
HWY_INLINE V AtLeast(V x, V low) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4
  return hn::Max(low, x);
#else
  return hn::IfThenElse(hn::Lt(x, low), low, x);
#endif
}

template <typename V>
HWY_INLINE V AtMost(V x, V high) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4
  return hn::Min(high, x);
#else
  return hn::IfThenElse(hn::Gt(x, high), high, x);
#endif
}

}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
