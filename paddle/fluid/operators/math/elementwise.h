// Public: arithmetic on each element, with broadcasting.
//
// Unless it says otherwise, each takes float32, float64, int32 and int64, and on a GPU float16 and
// bfloat16, which it computes on in float32. Integers are exact and wrap around. NaN propagates.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

// out = x + y, rounded once.
//
//   x, y  one type
//   out   takes x's LoD if its first axis is x's. It may be an operand of its type and shape.
//
// x and y broadcast as in NumPy: shapes align at their ends, and a size of 1 repeats. All three may
// be strided.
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

// out = x < y, as bool; false where either is NaN. The rest is as for AddFunctor.
template <typename Context>
class LessThanFunctor {
 public:
  void operator()(const Context& context, const Tensor& x, const Tensor& y, Tensor* out) const;
};

// out = x and y, all of them bool. The rest is as for AddFunctor.
template <typename Context>
class LogicalAndFunctor {
 public:
  void operator()(const Context& context, const Tensor& x, const Tensor& y, Tensor* out) const;
};

// y = not x, both bool. y takes x's LoD and may be x.
template <typename Context>
class LogicalNotFunctor {
 public:
  void operator()(const Context& context, const Tensor& x, Tensor* y) const;
};

// y = ln x for floats, within 4 ULP: -infinity at 0, and NaN below. y takes x's LoD and may be x.
template <typename Context>
class LogFunctor {
 public:
  void operator()(const Context& context, const Tensor& x, Tensor* y) const;
};

// dx = dy / x. All three have one shape and type; dx may be x or dy.
template <typename Context>
class LogGradFunctor {
 public:
  void operator()(const Context& context, const Tensor& x, const Tensor& dy, Tensor* dx) const;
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
