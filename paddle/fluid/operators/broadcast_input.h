// Internal.
#pragma once

#include "paddle/fluid/operators/math/strided_copy.h"
#include "paddle/fluid/operators/shape_rules.h"

namespace scull::operators {

// x with its axes of size 1 repeated, and its longer ones cut, to make that shape. Axes that it
// lacks are the first ones. A copy, if one is needed, lives in `scratch`.
template <typename Context>
Tensor Fitted(const Context& context, const Tensor& x, const Shape& shape, Scratch& scratch) {
  if (x.shape() == shape) return x;
  const Shape aligned = WithRank(x.shape(), shape.rank());
  math::StridedView view = math::StridedView::Of(aligned);
  view.shape = shape;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (aligned[axis] == 1) view.strides[axis] = 0;
  }
  Tensor fitted(scratch.allocator());
  math::StridedCopyFunctor<Context>{view}(context, x, &fitted);
  return fitted;
}

}  // namespace scull::operators
