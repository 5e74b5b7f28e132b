// Public: layer normalization, with an optional residual connection, and its gradient.
//
// The tensors of a call share one type: float32 or float64, and on a GPU float16 or bfloat16 with
// arithmetic in float32. Any size may be 0.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

struct LayerNormOptions {
  int begin_axis = -1;  // a row is this dimension and all later ones
  double epsilon = 1e-5;
};

// Each may be null.
struct LayerNormOperands {
  const Tensor* residual = nullptr;  // like x
  const Tensor* scale = nullptr;     // as many elements as a row, in any shape
  const Tensor* bias = nullptr;      // likewise
};

// y = (z - mean) / sqrt(variance + epsilon) scale + bias, over each row of z = x + residual.
//
//   y               like x, with its LoD; may be x or the residual
//   mean, variance  the dimensions before begin_axis; optional; NaN for rows of no elements
//
// The variance is the biased one. Before scale and bias, y is within a few epsilons of 1 + |y|,
// however large the mean is and even if the squares of z overflow; a constant row gives the bias.
// A NaN or an infinity makes its row NaN. A row's bits do not depend on the other rows.
template <typename Context>
class LayerNormFunctor {
 public:
  explicit LayerNormFunctor(const LayerNormOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const LayerNormOperands& operands,
                  Tensor* y, Tensor* mean = nullptr, Tensor* variance = nullptr) const;

 private:
  LayerNormOptions options_;
};

// Those that are null are skipped. The others get the shape of their operand, which must be there.
struct LayerNormGradients {
  Tensor* x = nullptr;  // also that of the residual; may be dy
  Tensor* scale = nullptr;
  Tensor* bias = nullptr;
};

// The gradients from the forward call's inputs and the gradient dy of y.
template <typename Context>
class LayerNormGradFunctor {
 public:
  explicit LayerNormGradFunctor(const LayerNormOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const LayerNormOperands& operands,
                  const Tensor& dy, const LayerNormGradients& gradients) const;

 private:
  LayerNormOptions options_;
};

}  // namespace scull::math
