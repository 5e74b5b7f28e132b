// Public: a fully connected layer and the softmax of its rows, for inference.
#pragma once

#include "paddle/fluid/operators/math/fc.h"

namespace scull::math {

struct FcSoftmaxOptions {
  FcOptions fc;
  bool log = false;  // log-softmax
};

// y = softmax(activation(x weight + bias)) along each row, with the results that fc.h and softmax.h
// describe. The logits exist only in y, and on the CPU only for one band of rows at a time.
//
//   x  [M, K], float32 or float64, and on a GPU float16 or bfloat16; rows may be strided
//   y  [M, N] with x's LoD; must not overlap x
template <typename Context>
class FcSoftmaxFunctor {
 public:
  explicit FcSoftmaxFunctor(const FcSoftmaxOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const FcWeights& weights,
                  Tensor* y) const;

 private:
  FcSoftmaxOptions options_;
};

}  // namespace scull::math
