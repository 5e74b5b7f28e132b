// Internal: a step of optimizer that checks nothing and takes no memory. A caller that updates many
// parameters can so be sure that it will not stop among them.
#pragma once

#include "paddle/fluid/operators/math/optimizer.h"

namespace scull::math::detail {

// Contiguous, and on the context's device.
struct StepGradient {
  const Tensor& value;
  bool sparse = false;
  const int64_t* rows = nullptr;  // as MergedRows has them
};

// How many doubles a step of this parameter works in.
int64_t StepWorkspace(const OptimizerOptions& options, const Tensor& parameter);

template <typename Context>
void TakeStep(const Context& context, const OptimizerOptions& options, const OptimizerStep& step,
              const StepGradient& gradient, Tensor& parameter, std::span<Tensor> state,
              double* workspace);

}  // namespace scull::math::detail
