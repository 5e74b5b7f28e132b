// Public: functions of one element, and their gradients. activation_functions.h has relu, sigmoid
// and tanh.
//
// Each takes float32 and float64, and on a GPU float16 and bfloat16, which it computes on in
// float32. NaN stays NaN.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

// a, b and c are those of UnaryOptions.
enum class UnaryOp {
  // These also take int32 and int64, which wrap around. Then a and b are first cast to that type.
  kAbs,
  kSquare,
  kCube,
  kPow,   // x^a. With a = 1/2 or -1/2 it is kSqrt or kRsqrt, also at -0 and -infinity.
  kClip,  // clamp(x, a, b), with a <= b
  kFloor,
  kCeil,
  // Floats only.
  kExp,
  kLog,
  kSqrt,
  kRsqrt,
  kReciprocal,
  kLeakyRelu,    // a x if x < 0, else b x
  kHardSigmoid,  // clamp(a x + b, 0, 1)
  kHardSwish,    // x clamp(x + a, 0, b) / c
  kSwish,        // x sigmoid(a x)
  kGelu,         // x times the standard normal distribution function of x
  kGeluTanh,     // x (1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3))) / 2
};

struct UnaryOptions {
  UnaryOp op;
  double a = 0;
  double b = 0;
  double c = 0;
};

// y = op(x).
//
//   x, y  any one shape; y takes x's LoD and may be x
//
// Each result is within 4 ULP of that for an x within 4 ULP, which for kSwish and the gelus holds
// far into the negative tail. An exponential too small to be a normal number may become 0.
template <typename Context>
class UnaryFunctor {
 public:
  explicit UnaryFunctor(const UnaryOptions& options) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, Tensor* y) const;

 private:
  UnaryOptions options_;
};

// dx = dy times the derivative at x. All three are floats of one shape and type; dx may be x or dy.
//
// A clamp's derivative is 0 at its bounds. At 0, that of kAbs is 0 and that of kLeakyRelu is b.
template <typename Context>
class UnaryGradFunctor {
 public:
  explicit UnaryGradFunctor(const UnaryOptions& options) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& dy, Tensor* dx) const;

 private:
  UnaryOptions options_;
};

}  // namespace scull::math
