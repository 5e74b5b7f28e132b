// Internal: one step of an int8 product, in each instruction set's own way.
//
// Step(sum, a, b, c, e) adds to each lane the four products of the bytes of the weights `a` and the
// activations `b`, and those of `c` and `e`. All forms are exact: see detail/int8_layout.h.
#if defined(SCULL_JIT_INT8_DOT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SCULL_JIT_INT8_DOT_INL_H_
#undef SCULL_JIT_INT8_DOT_INL_H_
#else
#define SCULL_JIT_INT8_DOT_INL_H_
#endif

#include <type_traits>

#include "paddle/fluid/operators/math/detail/int8_layout.h"
#include "paddle/fluid/operators/math/jit/vector-inl.h"

#if HWY_ARCH_ARM_A64
#include <sys/auxv.h>
#endif

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {

using Words = Vec<int32_t>;

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2

// Its step is a long chain, so it comes in two halves, between which a tile begins other steps.
// With intrinsics, GCC reorders those and copies a register for every few.
struct BasicDot {
  using Begun = Words;  // sums of four, in 16 bits

  static HWY_INLINE Begun Begin(Words a, Words b, Words c, Words e) {
    Words fours, pairs;
    asm volatile("vpmaddubsw %3, %2, %0\n\tvpmaddubsw %5, %4, %1\n\tvpaddw %1, %0, %0"
                 : "=&v"(fours.raw), "=&v"(pairs.raw)
                 : "v"(a.raw), "v"(b.raw), "v"(c.raw), "v"(e.raw));
    return fours;
  }
  static HWY_INLINE Words Finish(Words sum, Begun fours) {
    Words eights;
    asm volatile("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
                 : "+v"(sum.raw), "=v"(eights.raw)
                 : "v"(fours.raw), "v"(hn::Set(Tag<int16_t>(), 1).raw));
    return sum;
  }
};

#elif HWY_ARCH_X86 && HWY_TARGET == HWY_SSE4

struct BasicDot {
  static HWY_INLINE Words Step(Words sum, Words a, Words b, Words c, Words e) {
    const auto fours =
        _mm_add_epi16(_mm_maddubs_epi16(a.raw, b.raw), _mm_maddubs_epi16(c.raw, e.raw));
    return hn::Add(sum, Words{_mm_madd_epi16(fours, _mm_set1_epi16(1))});
  }
};

#elif HWY_TARGET == HWY_NEON

struct BasicDot {
  static HWY_INLINE Words Step(Words sum, Words a, Words b, Words c, Words e) {
    const int8x16_t w0 = vreinterpretq_s8_s32(a.raw), x0 = vreinterpretq_s8_s32(b.raw);
    const int8x16_t w1 = vreinterpretq_s8_s32(c.raw), x1 = vreinterpretq_s8_s32(e.raw);
    const int16x8_t low =
        vmlal_s8(vmull_s8(vget_low_s8(w0), vget_low_s8(x0)), vget_low_s8(w1), vget_low_s8(x1));
    const int16x8_t high = vmlal_high_s8(vmull_high_s8(w0, x0), w1, x1);
    return Words(vpadalq_s16(sum.raw, vpaddq_s16(low, high)));
  }
};

#elif HWY_TARGET == HWY_SVE

struct BasicDot {
  static HWY_INLINE Words Step(Words sum, Words a, Words b, Words c, Words e) {
    sum = svdot_s32(sum, svreinterpret_s8(a), svreinterpret_s8(b));
    return svdot_s32(sum, svreinterpret_s8(c), svreinterpret_s8(e));
  }
};

#else

struct BasicDot {
  static HWY_INLINE Words Step(Words sum, Words a, Words b, Words c, Words e) {
    return Four(Four(sum, a, b), c, e);
  }

 private:
  // The byte that is kAbove bits from the top, extended as Lane is.
  template <typename Lane, int kAbove>
  static HWY_INLINE Words Byte(Words words) {
    const auto top = hn::BitCast(Tag<Lane>(), hn::ShiftLeft<kAbove>(words));
    return hn::BitCast(Tag<int32_t>(), hn::ShiftRight<24>(top));
  }

  template <int kAbove = 24>
  static HWY_INLINE Words Four(Words sum, Words weights, Words values) {
    using Weight = std::conditional_t<detail::int8::kWeightOffset == 0, int32_t, uint32_t>;
    if constexpr (kAbove > 0) sum = Four<kAbove - 8>(sum, weights, values);
    return hn::Add(sum, hn::Mul(Byte<Weight, kAbove>(weights), Byte<int32_t, kAbove>(values)));
  }
};

#endif

// The instruction that only some CPUs of this target have. It is written in assembly, so that the
// compiler cannot use its extension anywhere else.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3

struct ExtendedDot {
  static bool Supported() { return __builtin_cpu_supports("avx512vnni"); }
  static HWY_INLINE Words Step(Words sum, Words a, Words b, Words c, Words e) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
    asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(c.raw), "v"(e.raw));
    return sum;
  }
};

#elif HWY_TARGET == HWY_NEON

struct ExtendedDot {
  static bool Supported() { return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0; }
  static HWY_INLINE Words Step(Words sum, Words a, Words b, Words c, Words e) {
    return Four(Four(sum, a, b), c, e);
  }

 private:
  static HWY_INLINE Words Four(Words sum, Words weights, Words values) {
    // The directive stays in force, so it must allow whatever else the compiler emits.
    asm(".arch armv8.5-a+crypto+fp16+sve\n\tsdot %0.4s, %1.16b, %2.16b"
        : "+w"(sum.raw)
        : "w"(weights.raw), "w"(values.raw));
    return sum;
  }
};

#else

using ExtendedDot = BasicDot;

#endif

}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
