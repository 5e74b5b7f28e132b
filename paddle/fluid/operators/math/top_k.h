// Public: the largest elements of each row, and the gradient.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

struct TopKOptions {
  int64_t k = 1;  // from 0 to the width
};

// The k largest of each row, from the largest down, and their columns. NaN ranks above every
// number. Of equal elements, such as 0 and -0, the one in the lower column comes first.
//
//   x        [..., W], may be strided or empty; float32 or float64, and on a GPU float16 or
//            bfloat16
//   values   [..., k] of that type
//   indices  [..., k] of int64
//
// Both outputs take x's LoD, unless x has rank 1.
template <typename Context>
class TopKFunctor {
 public:
  explicit TopKFunctor(const TopKOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, Tensor* values, Tensor* indices) const;

 private:
  TopKOptions options_;
};

// dx[r, indices[r, j]] = dvalues[r, j], and 0 elsewhere. x gives only its type, shape and LoD.
//
// A row's indices must differ, as those of the forward pass do. One outside the row is an error,
// which a GPU reports at the next wait.
template <typename Context>
class TopKGradFunctor {
 public:
  void operator()(const Context& context, const Tensor& x, const Tensor& indices,
                  const Tensor& dvalues, Tensor* dx) const;
};

}  // namespace scull::math
