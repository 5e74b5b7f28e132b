// Public: the maximum of each group of neighbouring channels.
//
// x is [N, C, sides...] or [N, sides..., C], where `groups` divides C. It is contiguous float32 or
// float64, and on a GPU float16 or bfloat16, and may be empty. No two tensors may overlap.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/operators/math/im2col.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

struct MaxOutOptions {
  int64_t groups = 1;  // how many channels make one of the output's
  ImageLayout layout = ImageLayout::kNchw;
};

// Channel c of `out` is the exact maximum of the channels [c * groups, (c + 1) * groups) of x. NaN
// propagates.
template <typename Context>
class MaxOutFunctor {
 public:
  explicit MaxOutFunctor(const MaxOutOptions& options) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, Tensor* out) const;

 private:
  MaxOutOptions options_;
};

// dx = dout at the first maximum or NaN of each group, and 0 elsewhere.
template <typename Context>
class MaxOutGradFunctor {
 public:
  explicit MaxOutGradFunctor(const MaxOutOptions& options) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& dout, Tensor* dx) const;

 private:
  MaxOutOptions options_;
};

}  // namespace scull::math
