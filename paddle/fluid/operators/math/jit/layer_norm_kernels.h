// Internal: the microkernels of layer_norm.
#pragma once

#include "paddle/fluid/operators/math/detail/layer_norm.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

// Both work on the rows in [begin, end). The other arguments are those of detail/layer_norm.h.
template <typename T>
struct LayerNormKernels {
  void (*forward)(detail::NormRows<T> rows, int64_t begin, int64_t end, T* y, T* mean, T* variance);
  void (*backward)(detail::NormRows<T> rows, int64_t begin, int64_t end, const T* dy, T* dx,
                   T* scale_terms);

  static const LayerNormKernels& For(Isa isa);
};

}  // namespace scull::math::jit
