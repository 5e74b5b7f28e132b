// Internal: each device's part of the depthwise convolution. No tensor is empty.
//
// The weights and their gradient follow the images: [output, tap], or if the channels are last
// [tap, output].
#pragma once

#include "paddle/fluid/operators/math/detail/convolution_geometry.h"

namespace scull::math::detail {

struct DepthwiseGeometry : ConvolutionGeometry {
  constexpr int multiplier() const { return group_outputs(); }

  // Where the weights lie.
  constexpr int64_t Weight(int64_t output, int tap) const {
    const int stored = flipped ? taps() - 1 - tap : tap;
    return channels_last ? int64_t{stored} * outputs + output : output * taps() + stored;
  }
  constexpr int64_t tap_step() const {
    return (flipped ? -1 : 1) * int64_t{channels_last ? outputs : 1};
  }

  // Whether the taps take their weights in reverse order. The padding may then be negative.
  bool flipped = false;
};

void DepthwiseConv(const CpuContext& context, const DepthwiseGeometry& g, const Tensor& x,
                   const Tensor& weights, Tensor* y);
void DepthwiseConv(const GpuContext& context, const DepthwiseGeometry& g, const Tensor& x,
                   const Tensor& weights, Tensor* y);

void DepthwiseInputGrad(const CpuContext& context, const DepthwiseGeometry& g, const Tensor& dy,
                        const Tensor& weights, Tensor* dx);
void DepthwiseInputGrad(const GpuContext& context, const DepthwiseGeometry& g, const Tensor& dy,
                        const Tensor& weights, Tensor* dx);

void DepthwiseFilterGrad(const CpuContext& context, const DepthwiseGeometry& g, const Tensor& x,
                         const Tensor& dy, Tensor* dweights);
void DepthwiseFilterGrad(const GpuContext& context, const DepthwiseGeometry& g, const Tensor& x,
                         const Tensor& dy, Tensor* dweights);

// The CPU's fast way for kNchw. Returns false, having done nothing, if the windows are too sparse.
bool ConvolvePaddedPlanes(const CpuContext& context, const DepthwiseGeometry& g, const Tensor& x,
                          const Tensor& weights, Tensor* y);

}  // namespace scull::math::detail
