// A loop that does nothing but multiply and add.
#pragma once

#include <cstdint>

#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

struct FmaKernels {
  // Returns the number of operations done. `value` goes in and out, so that none can be left out.
  int64_t (*spin)(int64_t rounds, float* value);

  static const FmaKernels& For(Isa isa);
};

}  // namespace scull::math::jit
