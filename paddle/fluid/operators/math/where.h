// Public: a choice between two tensors, element by element, and its gradient.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

// out = x where the condition holds, and y elsewhere. The element not chosen has no effect, even if
// it is NaN.
//
//   condition  bool
//   x, y       any one type
//   out        takes x's LoD if its first axis is x's. It may be x or y, if it has that shape.
//
// The three inputs broadcast as in NumPy. All four may be strided.
template <typename Context>
class WhereFunctor {
 public:
  void operator()(const Context& context, const Tensor& condition, const Tensor& x, const Tensor& y,
                  Tensor* out) const;
};

// dx and dy = dout where that operand was chosen, summed over the axes along which it repeated.
//
//   x, y    floats, which give only their type, shape and LoD
//   dx, dy  either may be null
template <typename Context>
class WhereGradFunctor {
 public:
  void operator()(const Context& context, const Tensor& condition, const Tensor& x, const Tensor& y,
                  const Tensor& dout, Tensor* dx, Tensor* dy) const;
};

}  // namespace scull::math
