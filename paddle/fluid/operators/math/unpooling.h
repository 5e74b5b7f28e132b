// Public: puts maxima back where pooling found them.
//
// Tensors are [N, C, sides...] or [N, sides..., C], with fewer than 2^31 pixels to a channel. They
// are contiguous, must not overlap, and may be empty. Values have any type and move bit for bit.
// `index` is int32, as PoolFunctor writes it: positions among the pixels of one channel of the
// large image. One outside it is an error.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/operators/math/im2col.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

struct UnpoolOptions {
  ImageLayout layout = ImageLayout::kNchw;
};

// `out` has those `sides`, and is 0 but for out[index[i]] = x[i] within each channel. Of equal
// indices the last one wins, on every device.
template <typename Context>
class UnpoolFunctor {
 public:
  explicit UnpoolFunctor(const UnpoolOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& index, const Shape& sides,
                  Tensor* out) const;

 private:
  UnpoolOptions options_;
};

// dx[i] = dout[index[i]], also for an element that a later one overwrote.
template <typename Context>
class UnpoolGradFunctor {
 public:
  explicit UnpoolGradFunctor(const UnpoolOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& index, const Tensor& dout,
                  Tensor* dx) const;

 private:
  UnpoolOptions options_;
};

}  // namespace scull::math
