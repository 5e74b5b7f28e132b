// Public: sums, means, products and extremes over any set of axes.
//
// They take float32, float64, int32 and int64, and on a GPU float16 and bfloat16, which it computes
// on in float32; means take only the floats. Integers are exact and wrap around. NaN propagates.
// The sum of nothing is 0, its product 1 and its mean NaN; to ask for its extreme is an error. A
// sum's error is that of math_function.h, and a product is rounded once for each factor.
#pragma once

#include <cstdint>
#include <optional>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

enum class ReduceKind { kSum, kMean, kProduct, kMax, kMin };

struct ReduceOptions {
  // In any order, each at most once; a negative one counts from the end. None means all.
  Shape axes;
  bool keep_dims = false;  // leaves them in place, with size 1
  ReduceKind kind = ReduceKind::kSum;
};

// y = x reduced over the axes. y takes x's LoD if axis 0 is not among them.
template <typename Context>
class ReduceFunctor {
 public:
  explicit ReduceFunctor(const ReduceOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, Tensor* y) const;

 private:
  ReduceOptions options_;
};

// dx from dy, which is like the forward output.
//
//   sum, mean  dy repeated, and for a mean divided by the number of terms; x is not read
//   product    dy times the other factors, of which any may be 0; floats only
//   max, min   dy at every element that equals the extreme, and 0 elsewhere
template <typename Context>
class ReduceGradFunctor {
 public:
  explicit ReduceGradFunctor(const ReduceOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& dy, Tensor* dx) const;

 private:
  ReduceOptions options_;
};

struct ArgExtremeOptions {
  std::optional<int> axis;  // none means all elements, in row-major order
  bool keep_dims = false;
  bool smallest = false;
};

// The position along the axis of the first NaN, or else of the first largest or smallest element.
// `indices` is int64, with the shape and LoD that ReduceFunctor would give.
template <typename Context>
class ArgExtremeFunctor {
 public:
  explicit ArgExtremeFunctor(const ArgExtremeOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, Tensor* indices) const;

 private:
  ArgExtremeOptions options_;
};

}  // namespace scull::math
