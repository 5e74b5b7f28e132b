// Internal: each device's part of fc.
#pragma once

#include "paddle/fluid/operators/math/fc.h"

namespace scull::math::detail {

void Fc(const CpuContext& context, const Tensor& x, const PackedWeight& weight,
        const PackedWeight& bias, Activation activation, Tensor* y);
void Fc(const GpuContext& context, const Tensor& x, const PackedWeight& weight,
        const PackedWeight& bias, Activation activation, Tensor* y);

}  // namespace scull::math::detail
