// Internal.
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
  int64_t count;
  int64_t inner;
};

template <typename T>
struct BatchNormKernels {
  // y = map(x) weights for the elements in [begin, end). `weights` may be null.
  void (*apply)(ChannelMaps<T> maps, int64_t begin, int64_t end, const T* x, const T* weights,
                T* y);

  static const BatchNormKernels& For(Isa isa);
};

}  // namespace scull::math::jit
