// Internal: the optimisers' formulas on runs of elements.
#pragma once

#include "paddle/fluid/operators/math/detail/optimizer.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

template <typename T>
struct OptimizerKernels {
  // Updates `count` elements from `first` by as many of `gradient`, or by zeros if that is null.
  using Update = void (*)(const detail::Coefficients<T>& coefficients,
                          const detail::Updated<T>& arrays, int64_t first, int64_t count,
                          const T* gradient);

  Update (*update)(detail::Formula formula);

  static const OptimizerKernels& For(Isa isa);
};

}  // namespace scull::math::jit
