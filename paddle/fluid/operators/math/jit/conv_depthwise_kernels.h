// Internal: a row of a channels-last depthwise convolution.
#pragma once

#include <span>

#include "paddle/fluid/operators/math/detail/chain/stage.h"
#include "paddle/fluid/operators/math/jit/conv_epilogue.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

struct DepthwiseRow {
  // The window's rows that lie in the image.
  std::span<const float* const> inputs;
  int64_t in_width;
  int64_t in_stride;
  chain::Window across;
  // [vector of channels][row][column][lanes], from the first of those rows on.
  const float* weights;
  int64_t taps;  // in the whole window
  float* output;
  int64_t out_width;
  int64_t out_stride;
  int64_t channels;
  Epilogue epilogue;
};

struct DepthwiseRowKernels {
  void (*convolve)(const DepthwiseRow& row);
  int64_t lanes;

  static const DepthwiseRowKernels& For(Isa isa);
};

}  // namespace scull::math::jit
