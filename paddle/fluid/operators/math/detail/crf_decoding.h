// Internal.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math::detail {

void CrfDecode(const CpuContext& context, const Tensor& emission, const Tensor& transition,
               const Tensor* length, const Tensor* label, Tensor* path);
void CrfDecode(const GpuContext& context, const Tensor& emission, const Tensor& transition,
               const Tensor* length, const Tensor* label, Tensor* path);

}  // namespace scull::math::detail
