// Internal: the sum over one axis that other functors build on. The library is `axis_sum`.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math::detail {

// Elements seen as [outer, count, inner]: (o, k, i) lies at o * outer_stride + k * stride + i.
struct AxisSum {
  int64_t outer = 1;
  int64_t count = 1;
  int64_t inner = 1;
  int64_t stride = inner;
  int64_t outer_stride = count * stride;
  bool mean = false;  // divides by `count`; floats only

  // Whether the terms of each sum are neighbours.
  constexpr bool along_rows() const { return inner == 1 && stride == 1; }
};

// sums[o, i] = the sum of x(o, k, i) over k, unchecked; any size may be 0. The types are those of
// numbers.h. Both tensors have the same one, except that float32 may stand in for a half in either.
//
// Pieces of a bounded length are summed, then pieces of those sums, and so on. The error therefore
// grows with the logarithm of `count`, and the order is the same in every run.
void SumAxis(const CpuContext& context, const AxisSum& layout, const Tensor& x, Tensor* sums);
void SumAxis(const GpuContext& context, const AxisSum& layout, const Tensor& x, Tensor* sums);

}  // namespace scull::math::detail
