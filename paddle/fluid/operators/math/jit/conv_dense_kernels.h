// Internal: the indirect GEMM under every dense convolution of a chain.
#pragma once

#include <span>

#include "paddle/fluid/operators/math/jit/conv_epilogue.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

// A table of pixels repeats its last entry this many times more, so that any tile may overhang.
inline constexpr int64_t kPixelTableSlack = 7;

// outputs[p][output_offset + n] = the sum, over the runs r and k < depth in a fixed order, of
// inputs[p][runs[r] + k] * weight(r, k, n).
struct PixelProduct {
  const float* const* inputs;
  float* const* outputs;
  const float* const* residuals;  // may be null
  int64_t pixels;
  std::span<const int64_t> runs;
  int64_t depth;
  // Blocks of channels, one after the other, each [runs][depth / group][its width][group].
  const float* weights;
  int64_t group;
  int64_t channels;
  int64_t output_offset;
  bool padded_outputs;  // to whole vectors, which may all be written
  Epilogue epilogue;
};

struct DenseConvKernels {
  void (*multiply)(const PixelProduct& product);
  // How many neighbouring k share a vector. Two fill wide vectors where channels are few.
  int64_t (*group)(int64_t channels, int64_t depth);
  // The width of the next block when that many channels are left.
  int64_t (*block_width)(int64_t channels, int64_t group);

  static const DenseConvKernels& For(Isa isa);
};

}  // namespace scull::math::jit
