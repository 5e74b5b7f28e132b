// Public: convolution along the steps of sequences.
#pragma once

#include "paddle/fluid/operators/math/context_project.h"
#include "paddle/fluid/operators/math/detail/packed_weight.h"

namespace scull::math {

// A filter [length D, M], copied and packed for one context's device and instruction set. The
// source may be on the host or on that device.
class SequenceConvFilter {
 public:
  SequenceConvFilter(const DeviceContext& context, const Tensor& filter) {
    Refresh(context, filter);
  }

  // Packs new values, into the same memory if the shape is the same. No call may be using them.
  void Refresh(const DeviceContext& context, const Tensor& filter);

 private:
  template <typename Context>
  friend class SequenceConvFunctor;
  explicit SequenceConvFilter(Allocator& allocator) : weight_(allocator) {}

  detail::PackedWeight weight_;
};

// out = columns filter, where `columns` is what ContextProjectFunctor makes of x and the padding.
//
//   x    [T, D] with a LoD, float32 or float64; may be strided
//   out  [T, M] with x's LoD; may be strided; must not overlap an input
//
// Any size may be 0, and NaN propagates. The error is within length D epsilons of
// sum |columns| |filter|. On the CPU the columns never leave the cache, and a sequence gives the
// same bits alone as in any batch.
template <typename Context>
class SequenceConvFunctor {
 public:
  explicit SequenceConvFunctor(const ContextWindow& window) : window_(window) {}

  void operator()(const Context& context, const Tensor& x, const SequenceConvFilter& filter,
                  const Tensor* padding, Tensor* out) const;
  // For a filter that is used once: packs it on the way.
  void operator()(const Context& context, const Tensor& x, const Tensor& filter,
                  const Tensor* padding, Tensor* out) const;

 private:
  ContextWindow window_;
};

// Those that are null are skipped; the others are overwritten.
struct SequenceConvGradients {
  Tensor* x = nullptr;
  Tensor* filter = nullptr;
  Tensor* padding = nullptr;
};

// The gradients from the forward call's inputs, and the gradient dout of its output.
template <typename Context>
class SequenceConvGradFunctor {
 public:
  explicit SequenceConvGradFunctor(const ContextWindow& window) : window_(window) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& filter,
                  const Tensor* padding, const Tensor& dout,
                  const SequenceConvGradients& gradients) const;

 private:
  ContextWindow window_;
};

}  // namespace scull::math
