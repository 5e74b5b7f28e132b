// Internal: the sizes and the checks that the general and the depthwise convolution share.
#pragma once

#include "paddle/fluid/operators/math/convolution.h"
#include "paddle/fluid/operators/math/detail/vol2col.h"
#include "paddle/fluid/operators/math/transpose.h"

namespace scull::math::detail {

struct ConvolutionGeometry : VolumeWindows {
  constexpr int group_channels() const { return channels / groups; }
  constexpr int group_outputs() const { return outputs / groups; }
  // The number of terms in an element of y.
  constexpr int depth() const { return group_channels() * taps(); }

  int groups;
  int outputs;
};

// Each of these checks its arguments and shapes the output. Messages start with `functor`.
ConvolutionGeometry CheckConvolution(const DeviceContext& context, const char* functor,
                                     const ConvolutionOptions& options, const Tensor& x,
                                     const Tensor& filter, Tensor* y);
ConvolutionGeometry CheckConvolutionInputGrad(const DeviceContext& context, const char* functor,
                                              const ConvolutionOptions& options, const Tensor& dy,
                                              const Tensor& filter, const Shape& x_shape,
                                              Tensor* dx);
ConvolutionGeometry CheckConvolutionFilterGrad(const DeviceContext& context, const char* functor,
                                               const ConvolutionOptions& options, const Tensor& x,
                                               const Tensor& dy, const Shape& filter_shape,
                                               Tensor* dfilter);

// A copy in `scratch` of the filter, seen as [group, output, channel, tap], with those axes in
// another order.
template <typename Context>
Tensor ReorderFilter(const Context& context, const ConvolutionGeometry& g, const Tensor& filter,
                     const Shape& axes, Scratch& scratch) {
  Tensor reordered(scratch.allocator());
  TransposeFunctor<Context>({axes})(
      context, filter.Reshape({g.groups, g.group_outputs(), g.group_channels(), g.taps()}),
      &reordered);
  return reordered;
}

// The reverse. Only the number of `reordered`'s elements matters, and not its shape.
template <typename Context>
void RestoreFilter(const Context& context, const ConvolutionGeometry& g, const Tensor& reordered,
                   const Shape& axes, Tensor* filter) {
  const Shape dims = {g.groups, g.group_outputs(), g.group_channels(), g.taps()};
  Tensor view = filter->Reshape(dims);
  TransposeGradFunctor<Context>({axes})(
      context,
      reordered.Reshape({dims[static_cast<int>(axes[0])], dims[static_cast<int>(axes[1])],
                         dims[static_cast<int>(axes[2])], dims[static_cast<int>(axes[3])]}),
      &view);
}

}  // namespace scull::math::detail
