// Public: reordering the axes of a tensor.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

struct TransposeOptions {
  // Axis i of the output is axis axes[i] of the input; a negative one counts from the end.
  Shape axes;
};

// y = x with its axes reordered, bit for bit.
//
//   x  any type and rank, and may be empty
//   y  takes x's LoD if axis 0 stays first
//
//   TransposeFunctor<CpuContext>({.axes = {0, 2, 3, 1}})(cpu, nchw, &nhwc);
template <typename Context>
class TransposeFunctor {
 public:
  explicit TransposeFunctor(const TransposeOptions& options) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, Tensor* y) const;

 private:
  TransposeOptions options_;
};

// dx = dy with the axes put back. It takes the forward options.
template <typename Context>
class TransposeGradFunctor {
 public:
  explicit TransposeGradFunctor(const TransposeOptions& options) : options_(options) {}

  void operator()(const Context& context, const Tensor& dy, Tensor* dx) const;

 private:
  TransposeOptions options_;
};

}  // namespace scull::math
