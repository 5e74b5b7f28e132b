// Internal: pooling's windows, and each device's part of it.
#pragma once

#include <cfloat>

#include "paddle/fluid/operators/math/detail/planes.h"
#include "paddle/fluid/operators/math/pooling.h"

namespace scull::math::detail {

struct PoolAxis {
  // The pixels of window o. If it has none, its size is 0 or less.
  SCULL_HOST_DEVICE Interval Window(int64_t o) const {
    if (adaptive) return {Quotient(o * in, out), Quotient((o + 1) * in + out - 1, out)};
    const int64_t start = o * stride - before;
    return {start > 0 ? start : 0, start + kernel < in ? start + kernel : in};
  }

  // The windows that hold pixel i.
  SCULL_HOST_DEVICE Interval Covering(int64_t i) const {
    if (adaptive) return {Quotient(i * out, in), Quotient((i + 1) * out + in - 1, in)};
    const int64_t padded = i + before;
    const int64_t end = Quotient(padded, stride) + 1;
    return {padded < kernel ? 0 : Quotient(padded - kernel, stride) + 1, end < out ? end : out};
  }

  // This axis's factor in the divisor of window o's mean.
  SCULL_HOST_DEVICE int64_t Count(int64_t o) const {
    if (!count_padding) return Window(o).size();
    const int64_t left = before + in + after - o * stride;
    return left < kernel ? left : kernel;
  }

  SCULL_HOST_DEVICE static int64_t Quotient(int64_t value, int64_t divisor) {
    PopCoordinate(value, divisor);
    return value;
  }

  int64_t in = 1;
  int64_t out = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t before = 0;
  int64_t after = 0;
  bool adaptive = false;
  bool count_padding = false;
};

struct PoolGeometry {
  constexpr int64_t in_pixels() const { return depth.in * height.in * width.in; }
  constexpr int64_t out_pixels() const { return depth.out * height.out * width.out; }
  constexpr int64_t Position(int64_t d, int64_t h, int64_t w) const {
    return (d * height.in + h) * width.in + w;
  }
  template <typename T>
  SCULL_HOST_DEVICE T Divisor(int64_t d, int64_t h, int64_t w) const {
    return static_cast<T>(depth.Count(d) * height.Count(h)) * static_cast<T>(width.Count(w));
  }

  int64_t planes = 0;
  int64_t channels = 0;
  PoolAxis depth;
  PoolAxis height;
  PoolAxis width;
  bool average = false;
};

// The window of an output pixel, which is counted through all planes.
struct PoolWindow {
  SCULL_HOST_DEVICE PoolWindow(const PoolGeometry& g, int64_t pixel)
      : ow(PopCoordinate(pixel, g.width.out)),
        oh(PopCoordinate(pixel, g.height.out)),
        od(PopCoordinate(pixel, g.depth.out)),
        plane_start(pixel * g.in_pixels()),
        depth(g.depth.Window(od)),
        height(g.height.Window(oh)),
        width(g.width.Window(ow)) {}

  constexpr bool empty() const {
    return depth.size() <= 0 || height.size() <= 0 || width.size() <= 0;
  }

  int64_t ow;
  int64_t oh;
  int64_t od;
  int64_t plane_start;  // in the input
  Interval depth;
  Interval height;
  Interval width;
};

inline constexpr float kMaximumOfNothing = -FLT_MAX;

// Whether `value` replaces a maximum that came before it.
template <typename T>
constexpr bool BeatsMaximum(T value, T maximum) {
  // NOLINTNEXTLINE(misc-redundant-expression): a test for NaN
  return !(value <= maximum) & (maximum == maximum);
}

// `index` may be null.
void Pool(const CpuContext& context, const PoolGeometry& geometry, const Tensor& x, Tensor* out,
          int32_t* index);
void Pool(const GpuContext& context, const PoolGeometry& geometry, const Tensor& x, Tensor* out,
          int32_t* index);

// How the CPU's Pool fills `index` once it has the maxima.
void LocateMaxima(const CpuContext& context, const PoolGeometry& geometry, const Tensor& x,
                  const Tensor& maxima, int32_t* index);

// `index` is null for a mean.
void PoolGrad(const CpuContext& context, const PoolGeometry& geometry, const int32_t* index,
              const Tensor& dout, Tensor* dx);
void PoolGrad(const GpuContext& context, const PoolGeometry& geometry, const int32_t* index,
              const Tensor& dout, Tensor* dx);

}  // namespace scull::math::detail
