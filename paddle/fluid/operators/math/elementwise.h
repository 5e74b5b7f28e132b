// Public: arithmetic on pairs of elements, with broadcasting. unary.h has the functions of one.
//
// Unless it says otherwise, each takes float32, float64, int32 and int64, and on a GPU float16 and
// bfloat16, which it computes on in float32. Integers are exact and wrap around. NaN propagates.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

enum class BinaryOp {
  kSecond,  // y, without reading x; bool too
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,       // for integers, toward zero
  kRemainder,    // of the division toward zero, so it has x's sign
  kFloorDivide,  // toward -infinity
  kModulo,       // of that division, so it has y's sign
  kMax,
  kMin,
  kPow,  // for integers, toward zero, and 0 for 0 to a negative power
  // Floats only.
  kLeakyRelu,      // x if x > 0, else x y
  kPowByBase,      // the derivative y x^(y - 1); 0 if y is 0
  kPowByExponent,  // the derivative x^y ln x; 0 if x^y is 0, or x and y both are
  // Bool only.
  kLogicalAnd,
  kLogicalOr,
  kLogicalXor,
  kLogicalNand,
  // These also take bool, and give bool. Only kNotEqual is true of a NaN.
  kEqual,
  kNotEqual,
  kLessThan,
  kLessEqual,
  kGreaterThan,
  kGreaterEqual,
};

// out = op(x, y). Powers are within 4 ULP; the rest is rounded once.
//
//   x, y  one type
//   out   takes x's LoD if its first axis is x's. It may be an operand of its type and shape.
//
// x and y broadcast as in NumPy: shapes align at their ends, and a size of 1 repeats. All three may
// be strided. Dividing integers by 0 is an error, which a GPU reports at the next wait.
template <typename Context>
class BinaryFunctor {
 public:
  explicit BinaryFunctor(BinaryOp op) : op_(op) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& y, Tensor* out) const;

 private:
  BinaryOp op_;
};

template <typename Context>
class AddFunctor : public BinaryFunctor<Context> {
 public:
  AddFunctor() : BinaryFunctor<Context>(BinaryOp::kAdd) {}
};

// dx and dy = dout times that derivative, summed over the axes along which the operand repeated.
// It takes floats, and kAdd, kSubtract, kMultiply, kDivide, kModulo, kMax, kMin and kPow. Where
// the operands of kMax or kMin are equal, or either is NaN, y gets the gradient.
//
//   x, y    may be strided
//   dx, dy  either may be null
//
// The sums are those of math_function.h: their error grows with the logarithm of their length.
template <typename Context>
class BinaryGradFunctor {
 public:
  explicit BinaryGradFunctor(BinaryOp op) : op_(op) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& y, const Tensor& dout,
                  Tensor* dx, Tensor* dy) const;

 private:
  BinaryOp op_;
};

// y = not x, both bool. y takes x's LoD and may be x.
template <typename Context>
class LogicalNotFunctor {
 public:
  void operator()(const Context& context, const Tensor& x, Tensor* y) const;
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
