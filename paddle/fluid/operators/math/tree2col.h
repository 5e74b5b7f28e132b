// Public: the patches of a convolution over trees, and their gradient.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

struct TreeWindow {
  int64_t max_depth = 2;  // M, at least 1: a patch has so many levels
};

// The patch of a node is the node and its descendants at a depth d below M. A member that is child
// i, from 1, of its parent's c children has the weights
//
//   top = (M - d) / M,   left = (1 - top) (c = 1 ? 1/2 : (i - 1) / (c - 1)),
//   right = (1 - top) (1 - left)
//
// and columns 3f, 3f + 1 and 3f + 2 are the sums of its feature f times left, right and top.
//
//   x        [B, n, F], or [n, F] for one tree; float32 or float64
//   edges    int32 [B, E, 2], or [E, 2]: (parent, child), where node v is row v - 1. The first edge
//            with a 0 ends a list. Children are in the order of their edges
//   patches  x's shape, but with 3F columns
//
// A list of e edges must be a tree, with any root, on the nodes 1 to e + 1 <= n: a node out of
// range, a second parent or a cycle is an error. The rows past its nodes are not read, and give 0.
// NaN propagates. Members are added one by one, in the same order on every device.
template <typename Context>
class Tree2ColFunctor {
 public:
  explicit Tree2ColFunctor(const TreeWindow& window = {}) : window_(window) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& edges,
                  Tensor* patches) const;

 private:
  TreeWindow window_;
};

// The gradient of x from that of the patches.
template <typename Context>
class Col2TreeFunctor {
 public:
  explicit Col2TreeFunctor(const TreeWindow& window = {}) : window_(window) {}

  void operator()(const Context& context, const Tensor& dpatches, const Tensor& edges,
                  Tensor* dx) const;

 private:
  TreeWindow window_;
};

}  // namespace scull::math
