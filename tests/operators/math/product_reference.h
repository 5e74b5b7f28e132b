// The reference for matrix products.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "tests/harness/device.h"

namespace scull::test {

// The shape that op() turns into `shape`.
inline Shape Stored(Shape shape, bool transposed) {
  if (transposed && shape.rank() > 1) std::swap(shape[shape.rank() - 2], shape[shape.rank() - 1]);
  return shape;
}

// Element [row, column] of op(x) at position `item` of `batch`, to which x broadcasts.
inline double ElementOf(const Array& x, bool transposed, const Shape& batch, int64_t item,
                        int64_t row, int64_t column) {
  const int rank = x.shape.rank();
  if (rank == 1) return x[row + column];
  int64_t offset = transposed ? column * x.shape.back() + row : row * x.shape.back() + column;
  for (int axis = rank - 3, outer = batch.rank() - 1; axis >= 0; --axis, --outer) {
    offset += item % batch[outer] % x.shape[axis] * x.shape.Product(axis + 1, rank);
    item /= batch[outer];
  }
  return x[offset];
}

// alpha op(a) op(b) + beta c as numpy.matmul has it, where c has the result's shape.
inline Array ProductReference(const Array& a, bool transpose_a, const Array& b, bool transpose_b,
                              Array c, double alpha = 1, double beta = 0) {
  const Shape left = Stored(a.shape, transpose_a);
  const int64_t m = left.rank() > 1 ? left[left.rank() - 2] : 1;
  const int64_t n = b.shape.rank() > 1 ? Stored(b.shape, transpose_b).back() : 1;
  const Shape batch = c.shape.Slice(0, std::max({a.shape.rank(), b.shape.rank(), 2}) - 2);
  for (int64_t i = 0; i < c.size(); ++i) {
    double sum = 0;
    for (int64_t k = 0; k < left.back() && alpha != 0; ++k) {
      sum += ElementOf(a, transpose_a, batch, i / n / m, i / n % m, k) *
             ElementOf(b, transpose_b, batch, i / n / m, k, i % n);
    }
    c[i] = alpha * sum + (beta != 0 ? beta * c[i] : 0);
  }
  return c;
}

// For sums of k products of values in [-1, 1]. The half types round once, at the end.
inline Bound ProductBound(DataType dtype, int64_t k) {
  return {.relative = 2, .absolute = IsHalf(dtype) ? 0.01 * k : 2 + 0.5 * k};
}

}  // namespace scull::test
