// Public: arithmetic on each element, with broadcasting.
//
// Everything here takes float32, float64, int32 and int64, and on a GPU float16 and bfloat16, which
// it computes on in float32. Integers are exact and wrap around. NaN propagates.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

// out = x + y, rounded once.
//
//   x, y  one type. They broadcast as in NumPy: shapes align at their ends, and a size of 1
//   repeats. out   takes x's LoD if its first axis is x's. It may be an operand that has its shape.
//
// Each of them may be strided.
template <typename Context>
class AddFunctor {
 public:
  void operator()(const Context& context, const Tensor& x, const Tensor& y, Tensor* out) const;
};

// dx and dy = dout, summed over the axes along which that operand was repeated.
//
//   x, y    give only their type, shape and LoD
//   dx, dy  either may be null, and one that has dout's shape may be dout
//
// The sums are those of math_function.h: their error grows with the logarithm of their length.
template <typename Context>
class AddGradFunctor {
 public:
  void operator()(const Context& context, const Tensor& x, const Tensor& y, const Tensor& dout,
                  Tensor* dx, Tensor* dy) const;
};

struct ScaleOptions {
  double scale = 1;
  double bias = 0;
  bool bias_after_scale = true;
};

// y = scale x + bias, or scale (x + bias), with at most two roundings. With no bias, it is its own
// gradient.
//
//   x, y  any one shape; y takes x's LoD and may be x
//
// For an integer x, the scale and the bias must be whole numbers.
template <typename Context>
class ScaleFunctor {
 public:
  explicit ScaleFunctor(const ScaleOptions& options) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, Tensor* y) const;

 private:
  ScaleOptions options_;
};

}  // namespace scull::math
