// Internal: the mean and variance of a row, on any device.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "paddle/fluid/platform/gpu/host_device.h"

namespace scull::math::detail {

// Two sums that are taken in one pass.
template <typename T>
struct SumPair {
  SCULL_HOST_DEVICE SumPair operator+(SumPair other) const {
    return {first + other.first, second + other.second};
  }

  T first;
  T second;
};

// Measures a row z from the sums of d = z unit - center and of d^2:
//
//   while (!moments.Settle(SumsOfDeviations(z, moments), width, epsilon)) {}
//
// The first pass takes z as it is, and for most rows that is the only one. Another follows around a
// better center if E[d^2] - E[d]^2 would lose more than a bit, or in a smaller unit after overflow.
template <typename T>
class RowMoments {
 public:
  template <typename Sum>
  SCULL_HOST_DEVICE bool Settle(SumPair<Sum> sums, int64_t width, T epsilon) {
    const Sum mean = sums.first / static_cast<Sum>(width);
    const Sum spread = sums.second / static_cast<Sum>(width) - mean * mean;
    if (unit == 1 && !(sums.second <= kLargest)) {
      unit = kSmallUnit;
      center *= unit;
      return false;
    }
    if (mean * mean > spread && moves_++ < kMostMoves) {
      center += static_cast<T>(mean);
      return false;
    }
    offset = static_cast<T>(mean);
    spread_ = static_cast<T>(spread < 0 ? 0 : spread);
    // In the small unit epsilon underflows, though its root does not.
    gain = spread_ == 0 ? 1 / (Root(epsilon) * unit) : 1 / Root(spread_ + epsilon * unit * unit);
    return true;
  }

  SCULL_HOST_DEVICE T Deviation(T z) const { return z * unit - center; }
  SCULL_HOST_DEVICE T Normalize(T z) const { return (Deviation(z) - offset) * gain; }
  SCULL_HOST_DEVICE T mean() const { return (center + offset) / unit; }
  SCULL_HOST_DEVICE T variance() const { return spread_ / unit / unit; }
  SCULL_HOST_DEVICE T inverse_deviation() const { return gain * unit; }

  T unit = 1;  // a power of two
  T center = 0;
  T offset = 0;  // the mean of d
  T gain = 0;

 private:
  static constexpr T kLargest = std::numeric_limits<T>::max();
  static constexpr T kSmallUnit = static_cast<T>(sizeof(T) == 4 ? 0x1p-80 : 0x1p-600);
  static constexpr int kMostMoves = 2;

  SCULL_HOST_DEVICE static float Root(float x) { return ::sqrtf(x); }
  SCULL_HOST_DEVICE static double Root(double x) { return ::sqrt(x); }

  T spread_ = 0;  // the variance of d
  int moves_ = 0;
};

}  // namespace scull::math::detail
