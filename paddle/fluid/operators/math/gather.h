// Public: picks slices of a tensor along any axis, and sums their gradients back.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

struct GatherOptions {
  int axis = 0;  // a negative one counts from the end
};

// out[..., i, ...] = x[..., index[i], ...], bit for bit.
//
//   x      any type, of rank 1 or more
//   index  any shape, int32 or int64; may be empty
//   out    x's shape, with index's in place of the axis; takes x's LoD unless the axis is 0
//
// An index outside the axis, or a negative one, is an error unless `out` is empty. A GPU reports it
// at the next wait. Either way `out` is then unspecified.
template <typename Context>
class GatherFunctor {
 public:
  explicit GatherFunctor(const GatherOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& index, Tensor* out) const;

 private:
  GatherOptions options_;
};

// dx[..., v, ...] = the sum of dout[..., i, ...] over all i with index[i] = v. The sums are those
// of EmbeddingGradFunctor: accurate for a frequent index, and the same on every run.
//
//   x     gives only its type, shape and LoD; float32 or float64, and on a GPU float16 or bfloat16
//   dout  like the forward output
//   dx    like x
template <typename Context>
class GatherGradFunctor {
 public:
  explicit GatherGradFunctor(const GatherOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& index, const Tensor& dout,
                  Tensor* dx) const;

 private:
  GatherOptions options_;
};

}  // namespace scull::math
