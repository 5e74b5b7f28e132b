// Public: the rectifier whose negative slope is learned, and its gradients.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

// What has a slope of its own.
enum class PreluMode {
  kAll,
  kChannel,  // axis 1, or the last one
  kElement,  // each position in a sample, which is x without its axis 0
};

struct PreluOptions {
  PreluMode mode = PreluMode::kAll;
  bool channels_last = false;
};

// y = x if x > 0, else alpha x, rounded once. NaN stays NaN.
//
//   x      float32 or float64, and on a GPU float16 or bfloat16; may be empty. kChannel needs rank
//          2 or more, and kElement rank 1 or more.
//   alpha  of that type, in any shape that has one element for each slope
//   y      like x, with its LoD; may be x
template <typename Context>
class PreluFunctor {
 public:
  explicit PreluFunctor(const PreluOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& alpha, Tensor* y) const;

 private:
  PreluOptions options_;
};

// dx = dy if x > 0, else alpha dy. dalpha = the sum of x dy over the elements that used the slope,
// with the error of math_function.h's sums. Either may be null, and dx may be x or dy.
template <typename Context>
class PreluGradFunctor {
 public:
  explicit PreluGradFunctor(const PreluOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& alpha, const Tensor& dy,
                  Tensor* dx, Tensor* dalpha) const;

 private:
  PreluOptions options_;
};

}  // namespace scull::math
