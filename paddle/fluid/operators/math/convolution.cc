#include "paddle/fluid/operators/math/convolution.h"

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/convolution.h"
#include "paddle/fluid/operators/math/math_function.h"

namespace scull::math {

template <typename Context>
void ConvolutionFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                             const Tensor& filter, Tensor* y) const {
  const auto g = detail::CheckConvolution(context, "convolution", options_, x, filter, y);
  if (x.numel() == 0 || y->numel() == 0) return SetConstantFunctor<Context>(0.0)(context, y);
  detail::Convolve(context, g, x, filter, y);
}

template <typename Context>
void ConvolutionInputGradFunctor<Context>::operator()(const Context& context, const Tensor& dy,
                                                      const Tensor& filter, const Shape& x_shape,
                                                      Tensor* dx) const {
  const auto g = detail::CheckConvolutionInputGrad(context, "convolution_input_grad", options_, dy,
                                                   filter, x_shape, dx);
  if (dx->numel() == 0 || dy.numel() == 0) return SetConstantFunctor<Context>(0.0)(context, dx);
  detail::ConvolveInputGrad(context, g, dy, filter, dx);
}

template <typename Context>
void ConvolutionFilterGradFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                                       const Tensor& dy, const Shape& filter_shape,
                                                       Tensor* dfilter) const {
  const auto g = detail::CheckConvolutionFilterGrad(context, "convolution_filter_grad", options_, x,
                                                    dy, filter_shape, dfilter);
  if (x.numel() == 0 || dy.numel() == 0) return SetConstantFunctor<Context>(0.0)(context, dfilter);
  detail::ConvolveFilterGrad(context, g, x, dy, dfilter);
}

SCULL_INSTANTIATE_FUNCTOR(ConvolutionFunctor);
SCULL_INSTANTIATE_FUNCTOR(ConvolutionInputGradFunctor);
SCULL_INSTANTIATE_FUNCTOR(ConvolutionFilterGradFunctor);

}  // namespace scull::math
