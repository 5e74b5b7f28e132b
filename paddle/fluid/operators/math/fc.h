// Public: the fully connected layer.
#pragma once

#include "paddle/fluid/operators/math/activation_functions.h"
#include "paddle/fluid/operators/math/detail/packed_weight.h"

namespace scull::math {

// Stands for the float32 matrix values[k][n] * scales[n].
struct QuantizedWeight {
  Tensor values;  // int8 [K, N]
  Tensor scales;  // float32 [N]
};

// A layer's weight [K, N] and optional bias [N], copied and packed for one context's device and
// instruction set. The sources may be on the host or on that device.
class FcWeights {
 public:
  FcWeights(const DeviceContext& context, const Tensor& weight, const Tensor* bias = nullptr) {
    Refresh(context, weight, bias);
  }
  FcWeights(const DeviceContext& context, const QuantizedWeight& weight,
            const Tensor* bias = nullptr) {
    Pack(context, weight.values, weight.scales, bias);
  }

  // Packs new values, into the same memory if the shapes are the same. No call may be using them.
  void Refresh(const DeviceContext& context, const Tensor& weight, const Tensor* bias = nullptr) {
    Pack(context, weight, Tensor(), bias);
  }

  int64_t columns() const { return weight_.width(); }

 private:
  template <typename Context>
  friend class FcFunctor;
  explicit FcWeights(Allocator& allocator) : weight_(allocator), bias_(allocator) {}
  void Pack(const DeviceContext& context, const Tensor& weight, const Tensor& scales,
            const Tensor* bias);

  detail::PackedWeight weight_;
  detail::PackedWeight bias_;
};

struct FcOptions {
  Activation activation = Activation::kIdentity;
};

// y = activation(x weight + bias).
//
//   x   [..., K], float32 or float64, and on a GPU float16 or bfloat16; rows may be strided
//   y   [..., N] with x's LoD; rows may be strided; must not overlap x
//
// Any size may be 0; with K = 0 the product is 0. NaN propagates. The error before the activation
// is within (K + 1) epsilons of sum |x| |weight| + |bias|. On the CPU a row's bits do not depend on
// the other rows.
//
// With a QuantizedWeight, x is float32. Each row of it is rounded to multiples of its largest
// magnitude / L, and the integer sums are exact. A row that is not finite gives NaN, and one below
// 2^-119 counts as zeros.
//
//   CPU   Each 2048 elements of a row have a scale of their own. Up to 16 of them that far exceed
//         the others are not rounded, and do not count as the largest. L is from 32 to 126: the
//         most at which no four terms overflow 16 bits. With N <= 8, the product is that of floats.
//   GPU   L is 127, and the sums of each 131072 elements are added as floats. A row's bits do not
//         depend on the other rows.
template <typename Context>
class FcFunctor {
 public:
  explicit FcFunctor(const FcOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const FcWeights& weights,
                  Tensor* y) const;
  // For weights that are used once: packs them on the way.
  void operator()(const Context& context, const Tensor& x, const Tensor& weight, const Tensor* bias,
                  Tensor* y) const;

 private:
  FcOptions options_;
};

// Those that are null are skipped; the others are overwritten.
struct FcGradients {
  Tensor* x = nullptr;
  Tensor* weight = nullptr;
  Tensor* bias = nullptr;
};

// The gradients from the forward call's x, weight and y, and the gradient dy of y.
template <typename Context>
class FcGradFunctor {
 public:
  explicit FcGradFunctor(const FcOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& weight, const Tensor& y,
                  const Tensor& dy, const FcGradients& gradients) const;

 private:
  FcOptions options_;
};

}  // namespace scull::math
