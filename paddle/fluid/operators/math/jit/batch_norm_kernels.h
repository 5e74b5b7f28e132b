// Internal: the microkernels of batch_norm.
#pragma once

#include <cstdint>

#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

// Element i is mapped by (x - center[c]) gain[c] + shift[c], where c = i / inner % count.
template <typename T>
struct ChannelMaps {
  const T* center;
  const T* gain;
  const T* shift;
  const T* slope;  // may be null
  int64_t count;
  int64_t inner;
};

template <typename T>
struct BatchNormKernels {
  // For the elements in [begin, end): y = map(x) weights, or with slopes map(x) + slope[c] weights.
  // `weights` may be null.
  void (*apply)(ChannelMaps<T> maps, int64_t begin, int64_t end, const T* x, const T* weights,
                T* y);

  static const BatchNormKernels& For(Isa isa);
};

}  // namespace scull::math::jit
