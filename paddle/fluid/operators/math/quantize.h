// Public: float32 matrices to int8 and back.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

// What has a scale of its own. A weight of fc has one per column, and an embedding table per row.
enum class ScalePer { kColumn, kRow };

// scale = the largest magnitude of a column or row / 127, and values = x / scale, rounded to the
// nearest integer and ties to even. So they lie in [-127, 127], and zeros stay zeros.
//
//   x       [R, C], float32, may be strided
//   values  [R, C], int8, may be strided
//   scales  [C] or [R], float32; 0 where all elements are 0
//
// values x scale is finite and within half a scale of x, from subnormal numbers to the largest.
// A NaN or an infinity is an error that gives its place, which a GPU reports at the next wait.
template <typename Context>
class QuantizeFunctor {
 public:
  explicit QuantizeFunctor(ScalePer per = ScalePer::kColumn) : per_(per) {}

  void operator()(const Context& context, const Tensor& x, Tensor* values, Tensor* scales) const;

 private:
  ScalePer per_;
};

// x = values x scale, with the arguments as above. The values may include -128.
template <typename Context>
class DequantizeFunctor {
 public:
  explicit DequantizeFunctor(ScalePer per = ScalePer::kColumn) : per_(per) {}

  void operator()(const Context& context, const Tensor& values, const Tensor& scales,
                  Tensor* x) const;

 private:
  ScalePer per_;
};

}  // namespace scull::math
