// Public: the L2 norm of many gradients together, and clipping by it.
#pragma once

#include <span>

#include "paddle/fluid/framework/selected_rows.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

// Contiguous, and each float32 or float64. Either list may be empty.
template <typename Dense, typename Sparse>
struct GradientLists {
  std::span<Dense* const> dense;
  std::span<Sparse* const> sparse;
};
using ConstGradients = GradientLists<const Tensor, const SelectedRows>;
using MutableGradients = GradientLists<Tensor, SelectedRows>;

// The norm of all elements, after the duplicate rows of each sparse gradient are summed. Squares
// are taken and added in float64 and in a fixed order, so float32 gradients never overflow it: it
// is finite exactly if they all are. A row outside its height is an error. A GPU waits once.
template <typename Context>
class GlobalNormFunctor {
 public:
  double operator()(const Context& context, const ConstGradients& gradients) const;
};

// max_norm / max(norm, max_norm), as an OptimizerStep's gradient_scale takes it. Throws unless
// max_norm is positive and finite.
double ClipScale(double norm, double max_norm);

// Multiplies the gradients by ClipScale in place, and returns the norm that they had. If that is
// not finite they stay as they are.
template <typename Context>
class ClipByGlobalNormFunctor {
 public:
  explicit ClipByGlobalNormFunctor(double max_norm) : max_norm_(max_norm) {}

  double operator()(const Context& context, const MutableGradients& gradients) const;

 private:
  double max_norm_;
};

}  // namespace scull::math
