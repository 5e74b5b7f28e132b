// Internal: each device's part of the general convolution. No tensor is empty.
#pragma once

#include "paddle/fluid/operators/math/detail/convolution_geometry.h"

namespace scull::math::detail {

void Convolve(const CpuContext& context, const ConvolutionGeometry& g, const Tensor& x,
              const Tensor& filter, Tensor* y);
void Convolve(const GpuContext& context, const ConvolutionGeometry& g, const Tensor& x,
              const Tensor& filter, Tensor* y);

void ConvolveInputGrad(const CpuContext& context, const ConvolutionGeometry& g, const Tensor& dy,
                       const Tensor& filter, Tensor* dx);
void ConvolveInputGrad(const GpuContext& context, const ConvolutionGeometry& g, const Tensor& dy,
                       const Tensor& filter, Tensor* dx);

void ConvolveFilterGrad(const CpuContext& context, const ConvolutionGeometry& g, const Tensor& x,
                        const Tensor& dy, Tensor* dfilter);
void ConvolveFilterGrad(const GpuContext& context, const ConvolutionGeometry& g, const Tensor& x,
                        const Tensor& dy, Tensor* dfilter);

}  // namespace scull::math::detail
