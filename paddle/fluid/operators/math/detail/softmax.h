// Internal: what the devices share of softmax.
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

// Arrays of one layout. `out` may be either input.
template <typename T>
struct SoftmaxArrays {
  const T* in;  // x, or for a gradient y
  const T* dy;  // null but for a gradient
  T* out;

  SoftmaxArrays operator+(int64_t offset) const {
    return {in + offset, dy != nullptr ? dy + offset : nullptr, out + offset};
  }
};

void Softmax(const CpuContext& context, SoftmaxLines lines, bool log, const Tensor& x, Tensor* y);
void Softmax(const GpuContext& context, SoftmaxLines lines, bool log, const Tensor& x, Tensor* y);

void SoftmaxGrad(const CpuContext& context, SoftmaxLines lines, bool log, const Tensor& y,
                 const Tensor& dy, Tensor* dx);
void SoftmaxGrad(const GpuContext& context, SoftmaxLines lines, bool log, const Tensor& y,
                 const Tensor& dy, Tensor* dx);

}  // namespace scull::math::detail
