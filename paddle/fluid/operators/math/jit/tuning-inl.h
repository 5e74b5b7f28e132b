// Internal: what decides the size of register tiles.
#if defined(SCULL_JIT_TUNING_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SCULL_JIT_TUNING_INL_H_
#undef SCULL_JIT_TUNING_INL_H_
#else
#define SCULL_JIT_TUNING_INL_H_
#endif

#include <hwy/highway.h>

namespace scull::math::jit::HWY_NAMESPACE {

// Where speed is not the point, kernels take small tiles, which keep the code small.
template <typename T>
constexpr bool kTuned = sizeof(T) == 4 && (HWY_TARGET != HWY_SCALAR) && (HWY_TARGET != HWY_EMU128);

constexpr bool kHas32Registers = HWY_ARCH_ARM_A64 || (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3);

}  // namespace scull::math::jit::HWY_NAMESPACE

#endif
