// Internal: what the operators that rearrange tensors share.
#pragma once

#include <bitset>

#include "paddle/fluid/framework/operator.h"

namespace scull::operators {

using AxisSet = std::bitset<Shape::kMaxRank>;

// One of `count` axes as a number from 0; a negative one counts from the end.
inline int AxisAmong(int64_t axis, int count) {
  SCULL_ENFORCE(axis >= -count && axis < count, "an axis must be from {} to {}, got {}", -count,
                count - 1, axis);
  return static_cast<int>(axis < 0 ? axis + count : axis);
}

inline Shape WithUnitAxis(const Shape& shape, int axis) {
  return shape.Slice(0, axis).Append({1}).Append(shape.Slice(axis, shape.rank()));
}

// With leading axes of size 1, until it has at least that rank.
inline Shape WithRank(Shape shape, int rank) {
  while (shape.rank() < rank) shape = WithUnitAxis(shape, 0);
  return shape;
}

inline Shape WithoutAxes(const Shape& shape, AxisSet dropped) {
  Shape rest;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (!dropped[axis]) rest = rest.Append({shape[axis]});
  }
  return rest;
}

// The elements of x from `offset` on, in that shape and in x's own memory.
inline Tensor RunOf(const Tensor& x, int64_t offset, const Shape& shape) {
  return x.Reshape({x.numel()}).Slice(offset, shape.numel()).Reshape(shape);
}

// The shape of a single number. Releases before 2.5 had no tensors of rank 0.
inline Shape ScalarShape(const OpBuilder& op) {
  return op.version() < 2'005'000 ? Shape{1} : Shape();
}

}  // namespace scull::operators
