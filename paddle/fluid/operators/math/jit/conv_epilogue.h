// Internal: what a convolution does to its sums before they leave the registers.
#pragma once

#include "paddle/fluid/operators/math/conv_chain.h"

namespace scull::math::jit {

// See ChainLayer. The arrays are padded to whole vectors. Sigmoid and swish are not for here: they
// cost too much code in each tile, and too many lanes where channels are few.
struct Epilogue {
  const float* bias = nullptr;
  const float* slope = nullptr;
  Nonlinearity nonlinearity = Nonlinearity::kNone;
  float low = 0;
  float high = 0;
  float scale = 1;
  float shift = 0;
};

}  // namespace scull::math::jit
