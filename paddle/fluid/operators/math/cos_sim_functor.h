// Public: the cosine similarity of pairs of rows, and its gradient.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

// For each row, with |v| = sqrt(max(sum(v^2), 1e-8)):   z = sum(x y) / (|x| |y|)
//
//   x        [N, ...]: a row is everything at one index of dimension 0, and may be empty. float32
//            or float64, and on a GPU float16 or bfloat16. The rows of a matrix may lie apart.
//   y        x's type and row size: N rows, or one that is compared with all of x
//   z        [N, 1] with x's LoD
//   x_norm   optional: |x|, [N, 1]
//   y_norm   optional: |y|, one row for each of y's
//
// z is within 8 epsilons at any width. Squares that overflow float32 are summed in float64.
template <typename Context>
class CosSimFunctor {
 public:
  void operator()(const Context& context, const Tensor& x, const Tensor& y, Tensor* z,
                  Tensor* x_norm = nullptr, Tensor* y_norm = nullptr) const;
};

// dx = dz / |x| (y / |y| - z x / |x|), also where a norm is at its floor, and dy likewise; that of
// a single row y is summed over x's rows. dx and dy are optional, and like x and y.
template <typename Context>
class CosSimGradFunctor {
 public:
  void operator()(const Context& context, const Tensor& x, const Tensor& y, const Tensor& dz,
                  Tensor* dx, Tensor* dy) const;
};

}  // namespace scull::math
