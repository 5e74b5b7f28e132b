// Internal: the microkernels of beam_search.
#pragma once

#include <cstdint>

#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

template <typename T>
struct BeamSearchKernels {
  // The first index in [begin, end) whose value is NaN or outside [low, high); `end` if none is.
  int64_t (*find_outside)(const T* values, int64_t begin, int64_t end, T low, T high);

  static const BeamSearchKernels& For(Isa isa);
};

}  // namespace scull::math::jit
