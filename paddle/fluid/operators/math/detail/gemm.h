// Internal: our GEMM on the CPU, for operands that are packed already. See also matmul.h.
#pragma once

#include "paddle/fluid/operators/math/jit/gemm_kernels.h"

namespace scull::math::detail {

// On all threads that the product can keep busy, or if not `threaded` on the caller's alone.
template <typename T>
void Gemm(const CpuContext& context, const jit::Product<T>& product, bool threaded = true);

// The cost of a product, in the unit of CpuOptions::grain. A flat one is bound by reading b.
inline int64_t GemmCost(int64_t rows, int64_t columns, int64_t depth) {
  return (rows + 4) * columns * (depth + 8) / 8;
}

}  // namespace scull::math::detail
