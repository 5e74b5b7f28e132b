// Public: convolution over trees.
#pragma once

#include "paddle/fluid/operators/math/tree2col.h"

namespace scull::math {

// out = the patches of tree2col.h times the filter, seen as [3F, O K].
//
//   x       [B, n, F], float32 or float64
//   edges   int32 [B, E, 2], checked as there
//   filter  [F, 3, O, K]
//   out     [B, n, O, K]; the patches past a tree's nodes are 0
template <typename Context>
class TreeConvFunctor {
 public:
  explicit TreeConvFunctor(const TreeWindow& window = {}) : window_(window) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& edges,
                  const Tensor& filter, Tensor* out) const;

 private:
  TreeWindow window_;
};

// Either gradient may be null.
template <typename Context>
class TreeConvGradFunctor {
 public:
  explicit TreeConvGradFunctor(const TreeWindow& window = {}) : window_(window) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& edges,
                  const Tensor& filter, const Tensor& dout, Tensor* dx, Tensor* dfilter) const;

 private:
  TreeWindow window_;
};

}  // namespace scull::math
