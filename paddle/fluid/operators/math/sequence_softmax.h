// Public: softmax within each sequence, and its gradient.
//
// The types, the treatment of NaN and infinities and the error bound are those of softmax.h.
// Sequences may be empty, and each gives the same bits alone as in any batch.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

// y = e^z / sum(e^z) with z = x - max(x), over each sequence of the LoD's last level.
//
//   x  [T] or [T, 1], with a LoD
//   y  like x, and may be x
template <typename Context>
class SequenceSoftmaxFunctor {
 public:
  void operator()(const Context& context, const Tensor& x, Tensor* y) const;
};

// dx = y (dy - sum(y dy)), over the sequences of the forward output y. dx is like y, and may be y
// or dy.
template <typename Context>
class SequenceSoftmaxGradFunctor {
 public:
  void operator()(const Context& context, const Tensor& y, const Tensor& dy, Tensor* dx) const;
};

}  // namespace scull::math
