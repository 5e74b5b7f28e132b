// Internal.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math::detail {

// A tensor with elements, seen as [outer, length, inner]: outer * inner lines of `length`.
struct SoftmaxLines {
  int64_t outer;
  int64_t length;
  int64_t inner;
};

void Softmax(const CpuContext& context, SoftmaxLines lines, bool log, const Tensor& x, Tensor* y);
void Softmax(const GpuContext& context, SoftmaxLines lines, bool log, const Tensor& x, Tensor* y);

void SoftmaxGrad(const CpuContext& context, SoftmaxLines lines, bool log, const Tensor& y,
                 const Tensor& dy, Tensor* dx);
void SoftmaxGrad(const GpuContext& context, SoftmaxLines lines, bool log, const Tensor& y,
                 const Tensor& dy, Tensor* dx);

}  // namespace scull::math::detail
