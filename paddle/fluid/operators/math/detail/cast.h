// Internal: what the devices share of cast.
#pragma once

#include <limits>
#include <type_traits>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"
#include "paddle/fluid/platform/gpu/half.h"

namespace scull::math::detail {

template <typename... Types>
struct TypeList {
  template <typename Visitor>
  static void Visit(DataType type, const Visitor& visit) {
    VisitType<Types...>(type, visit);
  }
};

using EveryType = TypeList<bool, int8_t, uint8_t, int16_t, int32_t, int64_t, gpu::Half,
                           gpu::BFloat16, float, double>;

// One element, as cast.h defines it.
template <typename To, typename From>
SCULL_HOST_DEVICE inline To Convert(From from) {
  using Wide = gpu::Accumulator<From>;
  const Wide value = gpu::Widen(from);
  if constexpr (std::is_same_v<To, bool>) {
    return value != Wide{0};
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<Wide>) {
    constexpr To kLowest = std::numeric_limits<To>::lowest();
    constexpr To kHighest = std::numeric_limits<To>::max();
    if (value >= static_cast<Wide>(kHighest)) return kHighest;
    if (value > static_cast<Wide>(kLowest)) return static_cast<To>(value);
    // NOLINTNEXTLINE(misc-redundant-expression): a test for NaN
    return value == value ? kLowest : To{0};
  } else {  // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8_t is a number here
    return gpu::Narrow<To>(static_cast<gpu::Accumulator<To>>(value));
  }
}

// y has x's shape already, and another type.
void Cast(const CpuContext& context, const Tensor& x, Tensor* y);
void Cast(const GpuContext& context, const Tensor& x, Tensor* y);

}  // namespace scull::math::detail
