// Internal: an output's shape, where it differs from an input's along one axis.
#pragma once

#include "paddle/fluid/framework/shape.h"

namespace scull::math::detail {

// The first axis.
inline Shape WithRows(Shape shape, int64_t rows) {
  shape[0] = rows;
  return shape;
}

// The last axis.
inline Shape WithColumns(Shape shape, int64_t columns) {
  shape[shape.rank() - 1] = columns;
  return shape;
}

}  // namespace scull::math::detail
