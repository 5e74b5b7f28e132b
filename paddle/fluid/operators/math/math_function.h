// Public: fills, and sums along the rows or columns of a matrix. It brings transpose.h along.
//
// The arithmetic takes float32, float64, int32 and int64, and on a GPU float16 and bfloat16, which
// it adds in float32. Integers are exact and wrap around. NaN propagates. An empty sum is 0.
//
// Sums are taken in pieces, so their error grows only with the logarithm of their length: up to a
// million terms it is typically a few epsilons, and at most 300, of the sum of their magnitudes.
#pragma once

#include <cstdint>
#include <variant>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/operators/math/transpose.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

// An integer stays one, since a double cannot hold every int64.
using Constant = std::variant<int64_t, double>;

// Sets each element of x, which keeps its type, shape and LoD, and may be strided.
//
// A float type rounds the value to nearest, and bool takes any value but 0 as true. An integer type
// cuts off a fraction; a value beyond its range is an error.
template <typename Context>
class SetConstantFunctor {
 public:
  explicit SetConstantFunctor(Constant value) : value_(value) {}

  void operator()(const Context& context, Tensor* x) const;

 private:
  Constant value_;
};

// y[i, j] = x[i, j] + row[j]. The gradient of `row` is the ColwiseSum of y's.
//
//   x, y  [..., N], may be strided; y takes x's LoD and may be x
//   row   N elements, in any shape
template <typename Context>
class RowwiseAddFunctor {
 public:
  void operator()(const Context& context, const Tensor& x, const Tensor& row, Tensor* y) const;
};

// total += x. They have one type and shape, and may be strided. `total` keeps its LoD.
template <typename Context>
class ElementwiseAddToFunctor {
 public:
  void operator()(const Context& context, const Tensor& x, Tensor* total) const;
};

// sums[j] = the sum of x[i, j] over all rows i.
//
//   x     [..., N], may be strided
//   sums  [N]
template <typename Context>
class ColwiseSumFunctor {
 public:
  void operator()(const Context& context, const Tensor& x, Tensor* sums) const;
};

// sums[i] = the sum of x[i, j] over j.
//
//   x     [..., N], may be strided
//   sums  x's shape without N; takes x's LoD
template <typename Context>
class RowwiseSumFunctor {
 public:
  void operator()(const Context& context, const Tensor& x, Tensor* sums) const;
};

// The same divided by N, for floats. The mean of nothing is NaN.
template <typename Context>
class RowwiseMeanFunctor {
 public:
  void operator()(const Context& context, const Tensor& x, Tensor* means) const;
};

}  // namespace scull::math
