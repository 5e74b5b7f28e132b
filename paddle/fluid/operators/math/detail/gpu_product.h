// Internal: the two ways in which a GPU can run a StridedProduct. Multiply chooses between them.
#pragma once

#include "paddle/fluid/operators/math/detail/strided_product.h"

namespace scull::math::detail {

// With cuBLAS or rocBLAS. Returns false, having done nothing, if the library is absent, if a size
// is 0 or too large for it, or if it lacks that type on this device.
bool MultiplyWithVendor(const GpuContext& context, const StridedProduct& product);

// With our kernels, which take any product.
void MultiplyWithKernels(const GpuContext& context, const StridedProduct& product);

}  // namespace scull::math::detail
