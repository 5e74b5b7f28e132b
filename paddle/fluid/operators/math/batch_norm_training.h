// Public: batch normalization by the batch's own statistics, and its gradient.
//
// Shapes are those of batch_norm.h. The tensors of a call are all float32 or all float64, and sums
// are taken in float64. Any size may be 0. A NaN spreads over its channel.
#pragma once

#include "paddle/fluid/operators/math/batch_norm.h"

namespace scull::math {

// Each is optional, and has one element for each channel.
struct BatchStatistics {
  Tensor* mean = nullptr;
  Tensor* inverse_deviation = nullptr;  // 1 / sqrt(variance + epsilon)
  // momentum * the parameter + (1 - momentum) * the batch's, or for an empty batch the parameter.
  // Each needs that parameter, takes its shape, and may be it.
  Tensor* running_mean = nullptr;
  Tensor* running_variance = nullptr;
};

// BatchNormFunctor's y, with each channel's mean and biased variance over all other dimensions. All
// parameters are optional. The mean is rounded to the type before it is subtracted.
template <typename Context>
class BatchNormTrainingFunctor {
 public:
  explicit BatchNormTrainingFunctor(const BatchNormOptions& options = {}, double momentum = 0.9)
      : options_(options), momentum_(momentum) {}

  void operator()(const Context& context, const Tensor& x, const BatchNormParameters& parameters,
                  Tensor* y, const BatchStatistics& statistics = {}) const;

 private:
  BatchNormOptions options_;
  double momentum_;
};

// The gradients, also through the statistics. It finds those again in the pass that sums dy, so
// nothing has to be saved.
template <typename Context>
class BatchNormTrainingGradFunctor {
 public:
  explicit BatchNormTrainingGradFunctor(const BatchNormOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const BatchNormParameters& parameters,
                  const Tensor& dy, const BatchNormGradients& gradients) const;

 private:
  BatchNormOptions options_;
};

}  // namespace scull::math
