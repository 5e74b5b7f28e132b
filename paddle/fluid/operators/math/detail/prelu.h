// Internal: what the devices share of prelu.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math::detail {

// x, which is not empty, as rows. Each takes one slope, in turn, or else has them all side by side.
struct PreluRows {
  int64_t rows;
  int64_t columns;
  int64_t slopes;
  bool one_per_row;
};

// In one pass, dx and the terms of dalpha's sums, which are like x. Either may be null.
void PreluBackward(const CpuContext& context, const PreluRows& layout, const Tensor& x,
                   const Tensor& alpha, const Tensor& dy, Tensor* dx, Tensor* terms);
void PreluBackward(const GpuContext& context, const PreluRows& layout, const Tensor& x,
                   const Tensor& alpha, const Tensor& dy, Tensor* dx, Tensor* terms);

}  // namespace scull::math::detail
