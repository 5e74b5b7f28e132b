// Internal; part of device.h, and usable from plain C++. The 16-bit floats, for storage only:
// kernels Widen them, compute in float and Narrow the result.
#pragma once

#include <cstdint>
#include <type_traits>

#include "paddle/fluid/platform/gpu/host_device.h"

namespace scull::gpu {
namespace detail {

template <typename To, typename From>
SCULL_HOST_DEVICE inline To BitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(&to, &from, sizeof(to));
  return to;
}

// `bits` without its lowest `count`, to nearest with ties to even.
SCULL_HOST_DEVICE inline uint32_t RoundOff(uint32_t bits, int count) {
  return (bits + (1u << (count - 1)) - 1 + ((bits >> count) & 1)) >> count;
}

// These convert to the framework's DataType, for its kDataTypeOf: the platform cannot include it.
struct HalfTag {
  template <typename DataType>
  constexpr operator DataType() const {  // NOLINT(google-explicit-constructor)
    return DataType::kFloat16;
  }
};
struct BFloat16Tag {
  template <typename DataType>
  constexpr operator DataType() const {  // NOLINT(google-explicit-constructor)
    return DataType::kBFloat16;
  }
};

}  // namespace detail

// IEEE binary16. Conversions round to nearest, ties to even.
struct Half {
  static constexpr detail::HalfTag kDataType{};

  Half() = default;

  SCULL_HOST_DEVICE explicit Half(float value) {
#if defined(__CUDA_ARCH__)
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
#elif defined(__HIP_DEVICE_COMPILE__)
    bits = detail::BitCast<uint16_t>(static_cast<_Float16>(value));
#else
    const auto word = detail::BitCast<uint32_t>(value);
    const uint32_t magnitude = word & 0x7fffffff;
    const int exponent = static_cast<int>(magnitude >> 23) - 127;
    uint32_t result = 0;
    if (exponent > 15) {
      result = magnitude > 0x7f800000 ? 0x7e00 : 0x7c00;
    } else if (exponent >= -14) {
      result = detail::RoundOff(magnitude - ((127 - 15) << 23), 13);
    } else if (exponent >= -25) {  // subnormal: a count of 2^-24
      result = detail::RoundOff((magnitude & 0x7fffff) | 0x800000, -1 - exponent);
    }
    bits = static_cast<uint16_t>(((word >> 16) & 0x8000) | result);
#endif
  }

  SCULL_HOST_DEVICE explicit operator float() const {
#if defined(__CUDA_ARCH__)
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
#elif defined(__HIP_DEVICE_COMPILE__)
    return detail::BitCast<_Float16>(bits);
#else
    const uint32_t magnitude = bits & 0x7fff;
    const uint32_t bias = magnitude >= 0x7c00 ? 255 - 31 : 127 - 15;
    const float value = magnitude < 0x400
                            ? static_cast<float>(magnitude) * 0x1p-24f
                            : detail::BitCast<float>((magnitude << 13) + (bias << 23));
    return bits & 0x8000 ? -value : value;
#endif
  }

  uint16_t bits;
};

// The upper half of a float. Conversions round to nearest, ties to even.
struct BFloat16 {
  static constexpr detail::BFloat16Tag kDataType{};

  BFloat16() = default;

  SCULL_HOST_DEVICE explicit BFloat16(float value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
#else
    const auto word = detail::BitCast<uint32_t>(value);
    const bool nan = (word & 0x7fffffff) > 0x7f800000;
    bits = static_cast<uint16_t>(nan ? 0x7fff : detail::RoundOff(word, 16));
#endif
  }

  SCULL_HOST_DEVICE explicit operator float() const {
    return detail::BitCast<float>(static_cast<uint32_t>(bits) << 16);
  }

  uint16_t bits;
};

// The type that a kernel computes in when it stores T.
template <typename T>
using Accumulator = std::conditional_t<std::is_same_v<std::remove_cv_t<T>, Half> ||
                                           std::is_same_v<std::remove_cv_t<T>, BFloat16>,
                                       float, std::remove_cv_t<T>>;

template <typename T>
SCULL_HOST_DEVICE inline Accumulator<T> Widen(T value) {
  return static_cast<Accumulator<T>>(value);
}

template <typename T>
SCULL_HOST_DEVICE inline T Narrow(Accumulator<T> value) {
  return static_cast<T>(value);
}

}  // namespace scull::gpu
