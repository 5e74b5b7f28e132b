// Public: multiplies each sequence by a number of its own.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

// out[i] = x[i] scales[s], for each row i within sequence s of the outermost LoD level.
//
//   x       [T, ...], float32 or float64, and on a GPU float16 or bfloat16; a matrix may be strided
//   scales  one element of x's type for each sequence, empty ones included
//   out     like x; may be x, but must not overlap it otherwise
//
// Each product is correctly rounded, and NaN propagates. The gradient for x is the same call on the
// gradient of out; the scales count as constants.
template <typename Context>
class SequenceScaleFunctor {
 public:
  void operator()(const Context& context, const Tensor& x, const Tensor& scales, Tensor* out) const;
};

}  // namespace scull::math
