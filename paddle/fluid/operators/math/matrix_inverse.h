// Public: the inverses of a batch of matrices, and their gradient.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

// y = x^-1, by Gauss-Jordan elimination with partial pivoting.
//
//   x  [..., n, n], float32 or float64; any size may be 0
//   y  like x, with its LoD; may be x
//
// A pivot of exactly 0 is an error that names the matrix; a GPU reports it at the next wait. Either
// way y is then unspecified. Rounding can hide a singular matrix, whose inverse then comes out
// huge. The error is about epsilon times the condition number, relative to y's largest element. NaN
// propagates within its own matrix.
template <typename Context>
class MatrixInverseFunctor {
 public:
  void operator()(const Context& context, const Tensor& x, Tensor* y) const;
};

// dx = -y^T dy y^T, from the forward output y. The products are those of blas.h.
template <typename Context>
class MatrixInverseGradFunctor {
 public:
  void operator()(const Context& context, const Tensor& y, const Tensor& dy, Tensor* dx) const;
};

}  // namespace scull::math
