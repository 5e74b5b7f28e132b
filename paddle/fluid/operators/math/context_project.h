// Public: lays each step of a sequence side by side with its neighbours.
#pragma once

#include <cstdint>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

// Step t sees the steps from t + start up to t + start + length.
struct ContextWindow {
  // How far it can reach before a sequence's first step, and past its last.
  constexpr int64_t before() const { return start < 0 ? -int64_t{start} : 0; }
  constexpr int64_t after() const {
    const int64_t reach = int64_t{start} + length - 1;
    return reach > 0 ? reach : 0;
  }
  constexpr int64_t padding_rows() const { return before() + after(); }

  int start = 0;
  int length = 1;  // at least 1
};

// Block j of the row for step t is step p = t + start + j of the same sequence, bit for bit.
// Outside its n steps that is padding[before + p] for p < 0 and padding[before + p - n] for p >= n.
//
//   x        [T, D], float32 or float64, and on a GPU float16 or bfloat16; may be strided.
//            Sequences are the last level of its LoD, and may be empty
//   padding  [before + after, D], may be strided; null stands for zeros
//   columns  [T, length D] with x's LoD; may be strided; must not overlap an input
template <typename Context>
class ContextProjectFunctor {
 public:
  explicit ContextProjectFunctor(const ContextWindow& window) : window_(window) {}

  void operator()(const Context& context, const Tensor& x, const Tensor* padding,
                  Tensor* columns) const;

 private:
  ContextWindow window_;
};

// The gradients of the above: each row gets the sum of the blocks of `dcolumns` that it was copied
// to. Those of the padding are added up by sequence, and then as a tree.
//
//   x             gives only its type, shape and LoD
//   dx, dpadding  are overwritten, or skipped if null
template <typename Context>
class ContextProjectGradFunctor {
 public:
  explicit ContextProjectGradFunctor(const ContextWindow& window) : window_(window) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& dcolumns, Tensor* dx,
                  Tensor* dpadding) const;

 private:
  ContextWindow window_;
};

}  // namespace scull::math
