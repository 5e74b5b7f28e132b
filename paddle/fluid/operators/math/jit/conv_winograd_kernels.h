// Internal: the transforms of Winograd's F(4, 3), which makes 4x4 outputs of a 3x3 convolution from
// 6x6 inputs with 36 products instead of 144 (Lavin and Gray, 2015).
#pragma once

#include <array>
#include <numbers>

#include "paddle/fluid/operators/math/jit/conv_epilogue.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

// The polynomials are evaluated at 0, +-near, +-far and infinity. Points that are each other's
// reciprocals lose less accuracy than the usual 1 and 2, and save a multiplication.
inline constexpr double kWinogradFar = std::numbers::sqrt2;
inline constexpr double kWinogradNear = 1 / kWinogradFar;

// A tile's 36 points, each an array of channels that is padded to whole vectors.
struct WinogradPoints {
  float* data;
  int64_t stride;
  int64_t channels;
};

// The part of a tile that lies in the output.
struct WinogradOutput {
  std::array<float*, 4> rows;
  std::array<const float*, 4> residuals;  // all null, or with no gap between the pixels
  int64_t pixel_stride;
  int64_t height;
  int64_t width;
};

struct WinogradKernels {
  // It reads whole vectors of each pixel.
  void (*to_points)(const std::array<const float*, 6>& rows, int64_t pixel_stride,
                    const WinogradPoints& points);
  // False if a sum is not finite. One such input spoils its whole tile.
  bool (*from_points)(const WinogradPoints& points, const Epilogue& epilogue,
                      const WinogradOutput& output);

  static const WinogradKernels& For(Isa isa);
};

}  // namespace scull::math::jit
