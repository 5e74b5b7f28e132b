// Internal, for .cu files: finds the windows that read a pixel, so that a scatter can be a gather.
#pragma once

#include <algorithm>
#include <numeric>

#include "paddle/fluid/operators/math/detail/im2col.h"
#include "paddle/fluid/platform/gpu/device.h"

namespace scull::math::detail {

// Takes the fastest-varying coordinate off a flat index.
__device__ __forceinline__ int Peel(int64_t& index, int64_t extent) {
  const int64_t rest = index / extent;
  const auto coordinate = static_cast<int>(index - rest * extent);
  index = rest;
  return coordinate;
}

// A tap of a window, along one axis.
struct Reader {
  int tap;
  int window;
};

// The readers of one pixel lie this many taps further on, and windows further back, than each
// other. Past the kernel's end the distance no longer matters.
inline Reader ReaderSpacing(const WindowAxis& axis) {
  const int common = std::gcd(axis.stride, axis.dilation);
  return {std::min(axis.stride / common, axis.kernel), axis.dilation / common};
}

// The lowest tap that reads `pixel`, if windows went on for ever. With none, the window is
// negative.
__device__ __forceinline__ Reader FirstReader(const WindowAxis& axis, Reader spacing, int pixel) {
  if (axis.stride == 1) return {0, pixel + axis.pad};
  for (int tap = 0; tap < spacing.tap; ++tap) {
    const int start = pixel - axis.Pixel(0, tap);
    const int window = start / axis.stride;
    if (window * axis.stride == start) return {tap, window};
  }
  return {0, -1};
}

template <typename Visit>
__device__ __forceinline__ void ForEachReader(Reader reader, Reader spacing, int kernel,
                                              int windows, const Visit& visit) {
  for (; reader.window >= 0; reader.tap += spacing.tap, reader.window -= spacing.window) {
    if (reader.window < windows) visit(reader);
    if (reader.tap >= kernel - spacing.tap) break;
  }
}

}  // namespace scull::math::detail
