// Public: element-wise activations and their gradients.
#pragma once

#include <string_view>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

enum class Activation {
  kIdentity,
  kRelu,     // max(x, 0)
  kSigmoid,  // 1 / (1 + e^-x)
  // The sigmoid of clamp(x, -40, 13), as in Paddle's recurrent cells: it tops out at 0.9999977.
  kClampedSigmoid,
  kTanh,
};

// "identity" or "", "relu", "sigmoid", "tanh", "sigmoid_v2" and "tanh_v2", with the meaning that
// they have in Paddle's gru and lstm: there "sigmoid" is the clamped one.
Activation ParseActivation(std::string_view name);

// y = activation(x).
//
//   x, y   any one shape; float32 or float64, and on a GPU float16 or bfloat16. y takes x's LoD.
//
// y may be x. NaN stays NaN. Each result is within 4 ULP, except that a sigmoid too small to be a
// normal number may become 0.
template <typename Context>
class ActivationFunctor {
 public:
  explicit ActivationFunctor(Activation activation) : activation_(activation) {}

  void operator()(const Context& context, const Tensor& x, Tensor* y) const;

 private:
  Activation activation_;
};

// dx from the forward output y and its gradient: dy where y > 0 and else 0 for relu, dy y (1 - y)
// for both sigmoids, dy (1 - y^2) for tanh. All three have one shape and type; dx may be y or dy.
template <typename Context>
class ActivationGradFunctor {
 public:
  explicit ActivationGradFunctor(Activation activation) : activation_(activation) {}

  void operator()(const Context& context, const Tensor& y, const Tensor& dy, Tensor* dx) const;

 private:
  Activation activation_;
};

}  // namespace scull::math
