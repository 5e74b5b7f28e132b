// Public: batch normalization with stored statistics, and its gradient.
//
// The tensors of a call share one type: float32 or float64, and on a GPU float16 or bfloat16 with
// arithmetic in float32. Any size may be 0. NaN propagates.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

struct BatchNormOptions {
  double epsilon = 1e-5;
  bool channels_last = false;  // otherwise they are dimension 1
};

// Each has one element for each channel, in any shape. Those that are null count as a mean of 0, a
// scale of 1 and a bias of 0; only the variance is required.
struct BatchNormParameters {
  const Tensor* mean = nullptr;
  const Tensor* variance = nullptr;
  const Tensor* scale = nullptr;
  const Tensor* bias = nullptr;
};

// y = (x - mean) / sqrt(variance + epsilon) scale + bias.
//
//   x  [N, C, ...] or [N, ..., C], of rank 2 to 5
//   y  like x, with its LoD; may be x
//
// The mean is subtracted first, so the error is a few epsilons of |y| + |bias| however large it is.
template <typename Context>
class BatchNormFunctor {
 public:
  explicit BatchNormFunctor(const BatchNormOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const BatchNormParameters& parameters,
                  Tensor* y) const;

 private:
  BatchNormOptions options_;
};

// Those that are null are skipped. The statistics are constants.
struct BatchNormGradients {
  Tensor* x = nullptr;      // like x; may be dy
  Tensor* scale = nullptr;  // like the parameter, or [C] if that is absent
  Tensor* bias = nullptr;   // likewise
};

// The gradients from the forward call's inputs and the gradient dy of y. In the half types each
// term of the scale's sum is rounded.
template <typename Context>
class BatchNormGradFunctor {
 public:
  explicit BatchNormGradFunctor(const BatchNormOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const BatchNormParameters& parameters,
                  const Tensor& dy, const BatchNormGradients& gradients) const;

 private:
  BatchNormOptions options_;
};

}  // namespace scull::math
