// Public: the loss of a classifier that takes a binary decision at each node of a tree.
#pragma once

#include "paddle/fluid/operators/math/matrix_bit_code.h"
#include "paddle/fluid/operators/math/picked_rows.h"

namespace scull::math {

struct HierarchicalSigmoidOptions {
  // Treats each position past the end of a path as z = 0, which adds ln 2, as Paddle does.
  bool count_unused = false;
};

// With z = clamp(weight[node] . x[i] + bias[node], -40, 40) at each position of sample i's path,
// loss[i] = the sum of ln(1 + e^z) - bit z.
//
//   x         [N, D], float32 or float64, may be strided
//   weight    [nodes, D], may be strided
//   bias      optional: one element for each node
//   loss      [N, 1]; takes x's LoD
//   softplus  optional: [N, width], each ln(1 + e^z), and 0 where nothing is counted
//
// The table is checked as matrix_bit_code.h says. NaN propagates. Nothing cancels: beyond the dot
// product's error, a term is off by a few epsilons of itself.
template <typename Context>
class HierarchicalSigmoidFunctor {
 public:
  explicit HierarchicalSigmoidFunctor(const HierarchicalSigmoidOptions& options = {})
      : options_(options) {}

  void operator()(const Context& context, const CodeTable& table, const Tensor& x,
                  const Tensor& weight, const Tensor* bias, Tensor* loss, Tensor* softplus) const;

 private:
  HierarchicalSigmoidOptions options_;
};

// The gradients from dz = dloss[i] (sigmoid(z) - bit). They pass through the clamp, so that a
// decision that is badly wrong still learns. `dloss` has N elements.
template <typename Context>
class HierarchicalSigmoidGradFunctor {
 public:
  void operator()(const Context& context, const CodeTable& table, const Tensor& x,
                  const Tensor& weight, const Tensor* bias, const Tensor& softplus,
                  const Tensor& dloss, const LayerGradients& gradients) const;
};

}  // namespace scull::math
