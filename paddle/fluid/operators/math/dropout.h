// Public: dropout as it is in training.
#pragma once

#include "paddle/fluid/framework/generator.h"
#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

struct DropoutOptions {
  double probability = 0.5;  // of dropping an element, from 0 to 1
  bool upscale = true;       // divides those that are kept by 1 - probability
};

// y = x times 0 where it is dropped, and else x, or x / (1 - probability) with one more rounding.
//
//   x, y  any one shape; rows may be strided; y takes x's LoD and may be x. Float32 or float64, and
//         on a GPU float16 or bfloat16
//
// Element i is dropped if the (i % 8)th 16 bits of stream[i / 8], from the lowest, are below 2^16
// probability, rounded. So every device drops the same elements and no mask is stored: with the
// same stream it is its own gradient. NaN propagates, also where it is dropped.
template <typename Context>
class DropoutFunctor {
 public:
  explicit DropoutFunctor(const DropoutOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, RandomStream stream, const Tensor& x, Tensor* y) const;

 private:
  DropoutOptions options_;
};

}  // namespace scull::math
