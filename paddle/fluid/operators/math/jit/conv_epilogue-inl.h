// Internal: an Epilogue's nonlinearity, scale and shift on a tile of sums.
#if defined(SCULL_JIT_CONV_EPILOGUE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SCULL_JIT_CONV_EPILOGUE_INL_H_
#undef SCULL_JIT_CONV_EPILOGUE_INL_H_
#else
#define SCULL_JIT_CONV_EPILOGUE_INL_H_
#endif

#include <cfloat>
#include <utility>

#include "paddle/fluid/operators/math/jit/conv_epilogue.h"
#include "paddle/fluid/operators/math/jit/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {

// Sum i holds the vector of channels that is kPanel[i] after the one at `channel`.
template <size_t... kPanel, typename... V>
HWY_INLINE void Finish(const Epilogue& epilogue, int64_t channel, std::index_sequence<kPanel...>,
                       V&... sums) {
  const Tag<float> d;
  if (epilogue.nonlinearity == Nonlinearity::kHardSwish) {
    // The scale goes into the clamped factor, which saves a multiplication.
    const float scale = epilogue.scale;
    const auto slope = hn::Set(d, scale * (1.0F / 6));
    const auto middle = hn::Set(d, scale / 2);
    const auto low = hn::Set(d, HWY_MIN(scale, 0.0F));
    const auto high = hn::Set(d, HWY_MAX(scale, 0.0F));
    const auto shift = hn::Set(d, epilogue.shift);
    ((sums = hn::MulAdd(sums, AtMost(AtLeast(hn::MulAdd(sums, slope, middle), low), high), shift)),
     ...);
    return;
  }
  if (epilogue.nonlinearity == Nonlinearity::kClamp) {
    const auto low = hn::Set(d, epilogue.low);
    const auto high = hn::Set(d, epilogue.high);
    ((sums = AtLeast(sums, low)), ...);
    if (epilogue.high <= FLT_MAX) ((sums = AtMost(sums, high)), ...);
  } else if (epilogue.nonlinearity == Nonlinearity::kLeaky) {
    const float* const slope = epilogue.slope + channel;
    ((sums = hn::IfThenElse(hn::Gt(sums, hn::Zero(d)), sums,
                            hn::Mul(sums, hn::LoadU(d, slope + kPanel * Lanes<float>())))),
     ...);
  }
  if (epilogue.scale != 1 || epilogue.shift != 0) {
    const auto factor = hn::Set(d, epilogue.scale);
    const auto shift = hn::Set(d, epilogue.shift);
    ((sums = hn::MulAdd(sums, factor, shift)), ...);
  }
}

template <typename>
constexpr size_t kFirstPanel = 0;

// For sums that all hold the same channels.
template <typename... V>
HWY_INLINE void FinishPixels(const Epilogue& epilogue, int64_t channel, V&... sums) {
  Finish(epilogue, channel, std::index_sequence<kFirstPanel<V>...>(), sums...);
}

}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
