// Internal: what the devices share of sequence_softmax.
#pragma once

#include "paddle/fluid/operators/math/sequence_softmax.h"

namespace scull::math::detail {

void SequenceSoftmax(const CpuContext& context, const Tensor& x, Tensor* y);
void SequenceSoftmax(const GpuContext& context, const Tensor& x, Tensor* y);

void SequenceSoftmaxGrad(const CpuContext& context, const Tensor& y, const Tensor& dy, Tensor* dx);
void SequenceSoftmaxGrad(const GpuContext& context, const Tensor& y, const Tensor& dy, Tensor* dx);

}  // namespace scull::math::detail
