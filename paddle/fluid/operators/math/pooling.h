// Public: the maximum or the mean of each window of a signal, an image or a volume.
//
// x is [N, C, sides...] or [N, sides..., C], with one to three sides and fewer than 2^31 pixels to
// a channel. It is float32 or float64, and on a GPU float16 or bfloat16. Channels-last tensors may
// be strided, but for indices. No two tensors may overlap, and all may be empty.
//
// A maximum is exact, and NaN if its window has one. Ties go to the first in row-major order. A
// mean is within (width + height * depth) / 2 epsilons of its window's mean magnitude; the error of
// a whole channel's mean grows only with the logarithm of its size.
//
// Padding is never read. A window that holds nothing else has the maximum -FLT_MAX, the index -1,
// and the mean 0, or NaN if it borders on the input and padding does not count.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/operators/math/im2col.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

enum class WindowReduction { kMax, kAverage };

// Where window o lies along a side.
enum class PoolWindows {
  // From o * stride - before. There are (side + before + after - kernel) / stride + 1 windows, the
  // quotient rounded towards zero, so a lone one may overhang. It is an error if there is none.
  kSliding,
  kSame,      // the same, but padded evenly, the odd pixel last, for ceil(side / stride) windows
  kAdaptive,  // [floor(o * side / kernel), ceil((o + 1) * side / kernel)): `kernel` is their number
  kGlobal,    // the whole side
};

struct PoolOptions {
  WindowReduction reduction = WindowReduction::kMax;
  PoolWindows windows = PoolWindows::kSliding;
  // One value for each side. An empty stride is 1, and an empty padding 0.
  Shape kernel;
  Shape stride;
  Shape padding_before;
  Shape padding_after;
  bool ceil_mode = false;      // rounds the number of sliding windows up, even if the last is empty
  bool count_padding = false;  // in a mean's divisor; what overhangs the padding never counts
  ImageLayout layout = ImageLayout::kNchw;
};

template <typename Context>
class PoolFunctor {
 public:
  explicit PoolFunctor(const PoolOptions& options) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, Tensor* out) const {
    (*this)(context, x, out, nullptr);
  }
  // `index` is optional, and for maxima only: int32 of out's shape, the row-major position of each
  // among the pixels of its channel.
  void operator()(const Context& context, const Tensor& x, Tensor* out, Tensor* index) const;

 private:
  PoolOptions options_;
};

// dx = the sum, in a fixed order, of what each window gives to its pixels: a mean shares its
// gradient evenly, and a maximum gives it to the pixel that it chose. `index` is optional: it is
// what PoolFunctor wrote, and spares the search. No other index causes an access out of bounds.
template <typename Context>
class PoolGradFunctor {
 public:
  explicit PoolGradFunctor(const PoolOptions& options) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const Tensor* index, const Tensor& dout,
                  Tensor* dx) const;

 private:
  PoolOptions options_;
};

}  // namespace scull::math
