// Internal: the arithmetic of quantize, for all devices.
#pragma once

#include <cfloat>
#include <cmath>

#include "paddle/fluid/operators/math/detail/item_loop.h"
#include "paddle/fluid/operators/math/quantize.h"

namespace scull::math::detail {

inline constexpr double kLargestLevel = 127;

SCULL_HOST_DEVICE inline float ScaleOfPeak(float peak) {
  constexpr float kLargestScale = 0x1.020406p121F;  // 127 times the next one would overflow
  constexpr float kSmallestScale = 0x1p-149F;
  const auto scale = static_cast<float>(peak / kLargestLevel);
  // A subnormal quotient may have been rounded down too far for the peak to fit.
  if (peak > 0 && peak >= (kLargestLevel + 0.5) * scale) return scale + kSmallestScale;
  return scale < kLargestScale ? scale : kLargestScale;
}

// An item is a scale.
struct FindScales {
  static constexpr char kMessage[] = "quantize: the element at row {}, column {} is not finite";

  SCULL_HOST_DEVICE Fault operator()(Item item) const {
    scales[item.index] = 0;
    float peak = 0;
    for (int64_t i = 0; i < (per_row ? x.columns : x.rows); ++i) {
      const int64_t row = per_row ? item.index : i;
      const int64_t column = per_row ? i : item.index;
      const float magnitude = std::fabs(x[row][column]);
      if (!(magnitude <= FLT_MAX)) return {true, row, column};
      peak = magnitude > peak ? magnitude : peak;
    }
    scales[item.index] = ScaleOfPeak(peak);
    return {};
  }

  Matrix<const float> x;
  bool per_row;
  float* scales;
};

struct RoundToLevels {
  SCULL_HOST_DEVICE void operator()(Item item) const {
    const double scale = scales[per_row ? item.row : item.column];
    values[item.row][item.column] =
        static_cast<int8_t>(scale > 0 ? std::rint(x[item.row][item.column] / scale) : 0);
  }

  Matrix<const float> x;
  bool per_row;
  const float* scales;
  Matrix<int8_t> values;
};

struct ApplyScales {
  SCULL_HOST_DEVICE void operator()(Item item) const {
    x[item.row][item.column] = static_cast<float>(values[item.row][item.column]) *
                               scales[per_row ? item.row : item.column];
  }

  Matrix<const int8_t> values;
  bool per_row;
  const float* scales;
  Matrix<float> x;
};

}  // namespace scull::math::detail
