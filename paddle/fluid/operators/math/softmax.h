// Public: softmax and log-softmax along any axis, and their gradients.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

struct SoftmaxOptions {
  int axis = -1;     // a negative one counts from the end
  bool log = false;  // log-softmax
};

// For each line of x along the axis, with z = x - max(x):
//
//   softmax       y = e^z / sum(e^z)
//   log-softmax   y = z - ln(sum(e^z))
//
//   x, y   any one shape, empty or of rank 0 too; float32 or float64, and on a GPU float16 or
//          bfloat16, which are computed in float32. y takes x's LoD, and may be x.
//
// z has no floor: a logit of -infinity gives exactly 0, or -infinity in log-softmax. A line that
// holds NaN or +infinity, or nothing but -infinity, becomes all NaN.
//
// At any width, expect a relative error under (8 + |z|) epsilons in softmax, where results too
// small to be normal numbers may become 0, and an error under (8 + 2 |y|) epsilons in log-softmax.
template <typename Context>
class SoftmaxFunctor {
 public:
  explicit SoftmaxFunctor(const SoftmaxOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, Tensor* y) const;

 private:
  SoftmaxOptions options_;
};

// dx from the forward output y and its gradient:
//
//   softmax       dx = y (dy - sum(y dy))
//   log-softmax   dx = dy - e^y sum(dy)
//
// All three have one shape and type. dx takes y's LoD, and may be y or dy.
template <typename Context>
class SoftmaxGradFunctor {
 public:
  explicit SoftmaxGradFunctor(const SoftmaxOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& y, const Tensor& dy, Tensor* dx) const;

 private:
  SoftmaxOptions options_;
};

}  // namespace scull::math
