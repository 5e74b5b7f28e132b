// Internal: what a convolution chain does to rows of pixels besides convolving them.
#pragma once

#include "paddle/fluid/operators/math/jit/conv_epilogue.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

// to = from (gate + gate_offset), with each pixel of `from` taken `repeat` times. By default a
// copy.
struct Mixing {
  const float* gate = nullptr;
  float gate_offset = 0;
  int64_t repeat = 1;
  bool adds = false;  // += instead
};

// Each Matrix has a pixel in each of its rows.
struct ConvRowKernels {
  void (*mix)(Matrix<const float> from, Matrix<float> to, const Mixing& mixing);
  // Channel c of `to` comes from from + c * plane.
  void (*interleave)(const float* from, int64_t plane, Matrix<float> to);
  // An epilogue's sigmoid or swish, scale and shift, in place.
  void (*squash)(const Epilogue& epilogue, Matrix<float> pixels);
  // to = the larger of a and b, or NaN if either is. `to` may be a.
  void (*maximum)(Matrix<const float> a, Matrix<const float> b, Matrix<float> to);
  // The sum of each channel.
  void (*sum)(Matrix<const float> pixels, float* sums);
  int64_t lanes;

  static const ConvRowKernels& For(Isa isa);
};

}  // namespace scull::math::jit
