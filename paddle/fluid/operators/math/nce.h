// Public: noise-contrastive estimation, a loss that tells a sample's labels from random classes.
#pragma once

#include <span>

#include "paddle/fluid/operators/math/picked_rows.h"
#include "paddle/fluid/operators/math/sampler.h"

namespace scull::math {

struct NceOptions {
  int64_t negatives = 10;  // n, at least 1
  // Empty, or n classes on the host that every row takes in place of draws. They are borrowed.
  std::span<const int64_t> fixed_negatives;
};

struct NceInputs {
  const Tensor& x;                        // [N, D], float32 or float64, may be strided
  const Tensor& labels;                   // int64 [N, T], or [N] for T = 1
  const Tensor& weight;                   // [K, D], may be strided
  const Tensor* bias = nullptr;           // K elements
  const Tensor* sample_weight = nullptr;  // N elements
};

// With o = sigmoid(weight[k] . x[i] + bias[k]) and q = n P(k),
//
//   cost[i] = sample_weight[i] (the sum over the labels of ln(1 + q / o)
//                               + the sum over the negatives of ln(1 + o / q))
//
//   sampler   gives P, and has the range K - 1; its tables, if any, are on the context's device
//   cost      [N, 1]
//   sigmoids  optional: [N, T + n], each o
//   samples   optional: int64 [N, T + n], the labels and then the negatives
//
// Each row draws its own negatives, with replacement, from the generator's next stream; they are
// the same on every device. A class outside [0, K) is an error. A label's term stays finite where
// o underflows, and NaN propagates. Beyond the dot product's error, a term is off by a few
// epsilons.
template <typename Context>
class NceFunctor {
 public:
  explicit NceFunctor(const NceOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Sampler& sampler, Generator& generator,
                  const NceInputs& inputs, Tensor* cost, Tensor* sigmoids, Tensor* samples) const;

 private:
  NceOptions options_;
};

// The gradients of x, weight and bias, from those outputs and dcost, which has N elements.
template <typename Context>
class NceGradFunctor {
 public:
  void operator()(const Context& context, const Sampler& sampler, const NceInputs& inputs,
                  const Tensor& sigmoids, const Tensor& samples, const Tensor& dcost,
                  const LayerGradients& gradients) const;
};

}  // namespace scull::math
