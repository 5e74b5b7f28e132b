// Internal: the CPU's kernel for each BinaryOp.
#pragma once

#include "paddle/fluid/operators/math/jit/elementwise_kernels.h"

namespace scull::math::detail {

// The vector form if there is one, or else a plain loop. T is one of numbers.h, and takes `op`,
// which is no comparison.
template <typename T>
jit::BinaryKernel<T> FindArithmetic(const CpuContext& context, BinaryOp op);

}  // namespace scull::math::detail
