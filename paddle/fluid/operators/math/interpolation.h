// Public: resizes images, by the nearest pixel or bilinearly.
//
// Images are [N, C, H, W] or [N, H, W, C], float32 or float64, and on a GPU float16 or bfloat16,
// with fewer than 2^31 pixels. Channels-last ones may be strided. They must not overlap, and may be
// empty, but a result with pixels needs an input with pixels.
//
// Along each side, output o reads at a position that `alignment` gives, or at the last pixel if
// that lies beyond it. The step and the position are rounded to float32 for every type, since that
// decides which pixels a trained model sees. The step is 0 for an output side of 1.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/operators/math/im2col.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

enum class Interpolation {
  kNearest,   // copies the pixel at the position, rounded down; with kCorners, rounded to nearest
  kBilinear,  // within 3 epsilons of the largest pixel that it blends; one of weight 0 is ignored
};

enum class PixelAlignment {
  kOrigin,   // o * step, where step = in / out
  kCenters,  // max((o + 1/2) * step - 1/2, 0), with the same step
  kCorners,  // o * (in - 1) / (out - 1)
};

struct InterpolateOptions {
  Interpolation method = Interpolation::kNearest;
  PixelAlignment alignment = PixelAlignment::kOrigin;
  ImageLayout layout = ImageLayout::kNchw;
};

// One side of the result.
struct ResizedSide {
  int64_t size = 0;
  float scale = 0;  // if positive, the step is 1 / scale instead of in / out
};

template <typename Context>
class InterpolateFunctor {
 public:
  explicit InterpolateFunctor(const InterpolateOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, ResizedSide height, ResizedSide width,
                  Tensor* out) const;

 private:
  InterpolateOptions options_;
};

// dx, of `shape`, = the weighted sum of `dout` over the outputs that read each pixel, in a fixed
// order. `height` and `width` are those of the forward call.
template <typename Context>
class InterpolateGradFunctor {
 public:
  explicit InterpolateGradFunctor(const InterpolateOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& dout, const Shape& shape,
                  ResizedSide height, ResizedSide width, Tensor* dx) const;

 private:
  InterpolateOptions options_;
};

}  // namespace scull::math
