// Internal: where interpolation reads, and each device's part of it.
#pragma once

#include "paddle/fluid/operators/math/detail/planes.h"
#include "paddle/fluid/operators/math/interpolation.h"

namespace scull::math::detail {

// An output is (1 - weight) * x[lower] + weight * x[upper]. One pixel alone is named twice, with a
// weight of 1/2: a weight of 0 would turn an infinity into NaN.
struct Neighbours {
  template <typename T>
  constexpr T WeightOf(int64_t pixel) const {
    return (pixel == lower ? 1 - T{weight} : 0) + (pixel == upper ? T{weight} : 0);
  }

  int32_t lower;
  int32_t upper;
  float weight;
};

struct ResizeAxis {
  SCULL_HOST_DEVICE Neighbours At(int64_t o) const {
    // The product is exact, so it makes no difference whether a compiler fuses it.
    const auto position = static_cast<float>((static_cast<double>(o) + shift) * step - shift);
    const double rounded = static_cast<double>(position) + rounding;
    const auto last = static_cast<int32_t>(in - 1);
    if (rounded <= 0) return {0, 0, 0.5F};
    if (rounded >= last) return {last, last, 0.5F};
    const auto lower = static_cast<int32_t>(rounded);
    const float weight = position - static_cast<float>(lower);
    if (nearest || weight == 0) return {lower, lower, 0.5F};
    return {lower, lower + 1, weight};
  }

  // The outputs that read pixel i.
  SCULL_HOST_DEVICE Interval Readers(int64_t i) const {
    return {FirstToReach(i, /*upper=*/true), FirstToReach(i + 1, /*upper=*/false)};
  }

  // The first output whose upper or lower neighbour is at least `pixel`.
  SCULL_HOST_DEVICE int64_t FirstToReach(int64_t pixel, bool upper) const {
    Interval range = {0, out};
    while (range.size() > 0) {
      const int64_t middle = range.begin + range.size() / 2;
      const Neighbours at = At(middle);
      if ((upper ? at.upper : at.lower) < pixel) {
        range.begin = middle + 1;
      } else {
        range.end = middle;
      }
    }
    return range.begin;
  }

  int64_t in = 0;
  int64_t out = 0;
  float step = 0;
  float shift = 0;     // 1/2 to align the centres of pixels
  float rounding = 0;  // 1/2 to round to nearest
  bool nearest = false;
};

struct ResizeGeometry {
  int64_t planes = 0;
  int64_t channels = 0;
  ResizeAxis height;
  ResizeAxis width;
};

void Interpolate(const CpuContext& context, const ResizeGeometry& geometry, const Tensor& x,
                 Tensor* out);
void Interpolate(const GpuContext& context, const ResizeGeometry& geometry, const Tensor& x,
                 Tensor* out);

void InterpolateGrad(const CpuContext& context, const ResizeGeometry& geometry, const Tensor& dout,
                     Tensor* dx);
void InterpolateGrad(const GpuContext& context, const ResizeGeometry& geometry, const Tensor& dout,
                     Tensor* dx);

}  // namespace scull::math::detail
