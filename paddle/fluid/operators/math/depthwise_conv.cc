#include "paddle/fluid/operators/math/depthwise_conv.h"

#include <utility>

#include "paddle/fluid/operators/math/activation_functions.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/depthwise_conv.h"
#include "paddle/fluid/operators/math/math_function.h"

namespace scull::math {
namespace {

using detail::DepthwiseGeometry;

ConvolutionOptions Grouped(const char* functor, const DepthwiseConvOptions& options, const Shape& x,
                           const Shape& filter) {
  SCULL_ENFORCE(x.rank() == 4 && filter.rank() == 4,
                "{}: the input and the filter must have rank 4, got {} and {}", functor, x, filter);
  return {{options.axes[0], options.axes[1]},
          options.layout == ImageLayout::kNchw ? x[1] : x[3],
          options.layout};
}

Shape TapMajorAxes() { return {3, 0, 1, 2}; }

template <typename Context>
Tensor Weights(const Context& context, const DepthwiseGeometry& g, const Tensor& filter,
               Scratch& scratch) {
  return g.channels_last ? ReorderFilter(context, g, filter, TapMajorAxes(), scratch) : filter;
}

template <typename Context>
Tensor Rectified(const Context& context, bool relu, const Tensor& x, Scratch& scratch) {
  if (!relu) return x;
  Tensor rectified(scratch.allocator());
  ActivationFunctor<Context>{Activation::kRelu}(context, x, &rectified);
  return rectified;
}

// With strides and a multiplier of 1, dx is the convolution of dy with the mirrored filter.
DepthwiseGeometry Mirrored(DepthwiseGeometry g) {
  for (detail::WindowAxis* axis : {&g.y, &g.x}) {
    std::swap(axis->size, axis->windows);
    axis->pad = (axis->kernel - 1) * axis->dilation - axis->pad;
  }
  g.y.step = g.x.size * g.x.step;
  g.flipped = true;
  return g;
}

template <typename Context>
void InputGrad(const Context& context, const DepthwiseConvOptions& options, const Tensor& dy,
               const Tensor& filter, const Shape& x_shape, Tensor* dx) {
  constexpr const char* kName = "depthwise_conv_input_grad";
  const DepthwiseGeometry g = {detail::CheckConvolutionInputGrad(
      context, kName, Grouped(kName, options, x_shape, filter.shape()), dy, filter, x_shape, dx)};
  if (dx->numel() == 0 || dy.numel() == 0) return SetConstantFunctor<Context>(0.0)(context, dx);
  Scratch scratch(context);
  const Tensor weights = Weights(context, g, filter, scratch);
  if (g.y.stride == 1 && g.x.stride == 1 && g.multiplier() == 1) {
    return detail::DepthwiseConv(context, Mirrored(g), dy, weights, dx);
  }
  detail::DepthwiseInputGrad(context, g, dy, weights, dx);
}

}  // namespace

template <typename Context>
void DepthwiseConvFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                               const Tensor& filter, Tensor* y) const {
  constexpr const char* kName = "depthwise_conv";
  const DepthwiseGeometry g = {detail::CheckConvolution(
      context, kName, Grouped(kName, options_, x.shape(), filter.shape()), x, filter, y)};
  if (x.numel() == 0 || y->numel() == 0) return SetConstantFunctor<Context>(0.0)(context, y);
  Scratch scratch(context);
  const Tensor input = Rectified(context, options_.relu_before, x, scratch);
  detail::DepthwiseConv(context, g, input, Weights(context, g, filter, scratch), y);
}

template <typename Context>
void DepthwiseConvInputGradFunctor<Context>::operator()(const Context& context, const Tensor& dy,
                                                        const Tensor& filter, const Tensor& x,
                                                        Tensor* dx) const {
  ArgumentCheck check(context, "depthwise_conv_input_grad");
  check.Input("x", x)
      .Type(dy.dtype())
      .Must(dx != &x && (dx == nullptr || !x.Overlaps(*dx)), "not overlap dx");
  InputGrad(context, options_, dy, filter, x.shape(), dx);
  // x is positive exactly where its ReLU is.
  if (options_.relu_before) ActivationGradFunctor<Context>{Activation::kRelu}(context, x, *dx, dx);
}

template <typename Context>
void DepthwiseConvInputGradFunctor<Context>::operator()(const Context& context, const Tensor& dy,
                                                        const Tensor& filter, const Shape& x_shape,
                                                        Tensor* dx) const {
  SCULL_ENFORCE(!options_.relu_before,
                "depthwise_conv_input_grad: relu_before needs x, got only its shape");
  InputGrad(context, options_, dy, filter, x_shape, dx);
}

template <typename Context>
void DepthwiseConvFilterGradFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                                         const Tensor& dy,
                                                         const Shape& filter_shape,
                                                         Tensor* dfilter) const {
  constexpr const char* kName = "depthwise_conv_filter_grad";
  const DepthwiseGeometry g = {detail::CheckConvolutionFilterGrad(
      context, kName, Grouped(kName, options_, x.shape(), filter_shape), x, dy, filter_shape,
      dfilter)};
  if (x.numel() == 0 || dy.numel() == 0) return SetConstantFunctor<Context>(0.0)(context, dfilter);
  Scratch scratch(context);
  const Tensor input = Rectified(context, options_.relu_before, x, scratch);
  if (!g.channels_last) return detail::DepthwiseFilterGrad(context, g, input, dy, dfilter);
  Tensor dweights(scratch.allocator());
  dweights.Resize(context, x.dtype(), {g.taps(), g.outputs});
  detail::DepthwiseFilterGrad(context, g, input, dy, &dweights);
  RestoreFilter(context, g, dweights, TapMajorAxes(), dfilter);
}

SCULL_INSTANTIATE_FUNCTOR(DepthwiseConvFunctor);
SCULL_INSTANTIATE_FUNCTOR(DepthwiseConvInputGradFunctor);
SCULL_INSTANTIATE_FUNCTOR(DepthwiseConvFilterGradFunctor);

}  // namespace scull::math
