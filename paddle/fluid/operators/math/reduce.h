// Public: sums and means over any set of axes.
//
// Sums take float32, float64, int32 and int64, and on a GPU float16 and bfloat16, which it adds in
// float32; means take the floats. Integers are exact and wrap around. NaN propagates. The sum of
// nothing is 0, and its mean NaN. The error is that of math_function.h's sums.
#pragma once

#include <cstdint>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

struct ReduceOptions {
  // In any order, each at most once; a negative one counts from the end. None means all.
  Shape axes;
  bool keep_dims = false;  // leaves them in place, with size 1
  bool mean = false;
};

// y = the sum or the mean of x over the axes. y takes x's LoD if axis 0 is not among them.
template <typename Context>
class ReduceFunctor {
 public:
  explicit ReduceFunctor(const ReduceOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, Tensor* y) const;

 private:
  ReduceOptions options_;
};

// dx = dy repeated along the axes, and for a mean divided by the number of terms.
//
//   x   gives only its type, shape and LoD
//   dy  like the forward output
template <typename Context>
class ReduceGradFunctor {
 public:
  explicit ReduceGradFunctor(const ReduceOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& dy, Tensor* dx) const;

 private:
  ReduceOptions options_;
};

}  // namespace scull::math
