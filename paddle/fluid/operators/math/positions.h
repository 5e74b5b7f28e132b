// Internal: what a transformer makes its position ids and its causal mask with.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

// out = start, start + step, ..., up to but without `end`. `dtype` is float32 or float64 with real
// bounds, and int32 or int64 with whole ones.
template <typename Context>
class RangeFunctor {
 public:
  explicit RangeFunctor(DataType dtype) : dtype_(dtype) {}

  void operator()(const Context& context, double start, double end, double step, Tensor* out) const;
  void operator()(const Context& context, int64_t start, int64_t end, int64_t step,
                  Tensor* out) const;

 private:
  DataType dtype_;
};

struct CumsumOptions {
  int axis = 0;            // from 0
  bool exclusive = false;  // leave each element out of its own sum
  bool reverse = false;    // sum from the end
};

// The running sums of x, which has one of those types. Integers wrap around. y takes x's LoD.
template <typename Context>
class CumsumFunctor {
 public:
  explicit CumsumFunctor(const CumsumOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, Tensor* y) const;

 private:
  CumsumOptions options_;
};

struct TriangleOptions {
  int64_t diagonal = 0;
  bool lower = true;
};

// y[..., i, j] = x[..., i, j] if j - i <= diagonal, or for the upper triangle if j - i >= diagonal.
// The rest is 0. x has any type, and y takes its LoD.
template <typename Context>
class TriangleFunctor {
 public:
  explicit TriangleFunctor(const TriangleOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, Tensor* y) const;

 private:
  TriangleOptions options_;
};

}  // namespace scull::math
