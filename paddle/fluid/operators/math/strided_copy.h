// Public: copies out of, and back into, a regular selection of a tensor's elements. Slices with any
// step, reversals, repetitions and broadcasts are all such selections.
#pragma once

#include <cstdint>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

// Element [i, j, ...] of the view is element offset + i strides[0] + j strides[1] + ... of a
// contiguous tensor. A stride may be 0 or negative.
struct StridedView {
  // All of a tensor of that shape, as it lies.
  static StridedView Of(const Shape& shape);

  // Whether its elements follow one another in memory.
  bool contiguous() const;

  Shape shape;
  Shape strides;
  int64_t offset = 0;
};

// y = the view of x, bit for bit. To reorder axes, transpose.h is faster.
//
//   x  any type and rank; the view must lie within it, unless it is empty
//   y  the view's shape, with no LoD
//
//   // Columns 1 and 3 of a [4, 5] matrix.
//   StridedCopyFunctor<CpuContext>({.shape = {4, 2}, .strides = {5, 2}, .offset = 1})(cpu, x, &y);
template <typename Context>
class StridedCopyFunctor {
 public:
  explicit StridedCopyFunctor(const StridedView& view) : view_(view) {}

  void operator()(const Context& context, const Tensor& x, Tensor* y) const;

 private:
  StridedView view_;
};

// dx = dy within the view, and 0 elsewhere.
//
//   x   gives only its type, shape and LoD
//   dy  the view's shape
//
// Each stride must step over all that the smaller ones reach, so that no element is selected twice.
// The gradient of a repetition is a sum: see reduce.h.
template <typename Context>
class StridedCopyGradFunctor {
 public:
  explicit StridedCopyGradFunctor(const StridedView& view) : view_(view) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& dy, Tensor* dx) const;

 private:
  StridedView view_;
};

}  // namespace scull::math
