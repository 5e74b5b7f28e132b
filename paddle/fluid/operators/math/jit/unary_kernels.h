// Internal: the functions of unary.h on float32 arrays.
#pragma once

#include <cstdint>

#include "paddle/fluid/operators/math/detail/unary.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

// out = op(x), or if dy is not null, dy times the derivative. `out` may be either input.
template <typename T>
using UnaryKernel = void (*)(const detail::UnaryParameters<T>& parameters, const T* x, const T* dy,
                             T* out, int64_t count);

struct UnaryKernels {
  UnaryKernel<float> (*find)(UnaryOp op);  // any but kPow

  static const UnaryKernels& For(Isa isa);
};

}  // namespace scull::math::jit
