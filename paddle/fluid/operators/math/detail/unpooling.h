// Internal: each device's part of unpooling.
#pragma once

#include "paddle/fluid/operators/math/detail/planes.h"

namespace scull::math::detail {

inline constexpr char kBadUnpoolIndex[] = "unpool: index {} at {} is outside a plane of {} pixels";

// Both images as [planes, pixels, channels].
struct UnpoolGeometry {
  int64_t planes;
  int64_t channels;
  int64_t small_pixels;
  int64_t large_pixels;
};

void Unpool(const CpuContext& context, const UnpoolGeometry& geometry, const int32_t* index,
            const Tensor& x, Tensor* out);
void Unpool(const GpuContext& context, const UnpoolGeometry& geometry, const int32_t* index,
            const Tensor& x, Tensor* out);

void UnpoolGrad(const CpuContext& context, const UnpoolGeometry& geometry, const int32_t* index,
                const Tensor& dout, Tensor* dx);
void UnpoolGrad(const GpuContext& context, const UnpoolGeometry& geometry, const int32_t* index,
                const Tensor& dout, Tensor* dx);

}  // namespace scull::math::detail
