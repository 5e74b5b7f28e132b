#include "paddle/fluid/operators/math/interpolation.h"

#include <cmath>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/interpolation.h"

namespace scull::math {
namespace {

detail::ResizeAxis AxisOf(const InterpolateOptions& options, int64_t in, ResizedSide side) {
  SCULL_ENFORCE(in > 0 || side.size == 0, "interpolation: cannot resize a side of 0 to {}",
                side.size);
  const bool corners = options.alignment == PixelAlignment::kCorners;
  const bool nearest = options.method == Interpolation::kNearest;
  float step = 0;
  if (side.size > 1 && corners) {
    step = static_cast<float>(in - 1) / static_cast<float>(side.size - 1);
  } else if (side.size > 1) {
    step = side.scale > 0 ? 1 / side.scale : static_cast<float>(in) / static_cast<float>(side.size);
  }
  SCULL_ENFORCE(std::isfinite(step), "interpolation: the scale {} is too small", side.scale);
  return {.in = in,
          .out = side.size,
          .step = step,
          .shift = options.alignment == PixelAlignment::kCenters ? 0.5F : 0,
          .rounding = corners && nearest ? 0.5F : 0,
          .nearest = nearest};
}

detail::ResizeGeometry GeometryOf(const InterpolateOptions& options, const detail::Planes& planes,
                                  ResizedSide height, ResizedSide width) {
  detail::CheckSides("interpolation", planes.sides);
  detail::CheckSides("interpolation", {height.size, width.size});
  return {planes.count, planes.channels, AxisOf(options, planes.sides[0], height),
          AxisOf(options, planes.sides[1], width)};
}

}  // namespace

template <typename Context>
void InterpolateFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                             ResizedSide height, ResizedSide width,
                                             Tensor* out) const {
  ArgumentCheck check(context, "interpolation");
  const ArgumentCheck::Rules rules = detail::PixelRules(options_.layout);
  check.Input("x", x, rules).FloatOrHalf().Rank(4);
  const detail::Planes planes(x.shape(), options_.layout);
  const detail::ResizeGeometry geometry = GeometryOf(options_, planes, height, width);
  check.Output("out", out, x.dtype(), planes.With({height.size, width.size}), rules);
  if (out->numel() > 0) detail::Interpolate(context, geometry, x, out);
}

template <typename Context>
void InterpolateGradFunctor<Context>::operator()(const Context& context, const Tensor& dout,
                                                 const Shape& shape, ResizedSide height,
                                                 ResizedSide width, Tensor* dx) const {
  SCULL_ENFORCE(shape.rank() == 4, "interpolation_grad: shape must have rank 4, got {}", shape);
  ArgumentCheck check(context, "interpolation_grad");
  const ArgumentCheck::Rules rules = detail::PixelRules(options_.layout);
  const detail::Planes planes(shape, options_.layout);
  detail::ResizeGeometry geometry = GeometryOf(options_, planes, height, width);
  check.Input("dout", dout, rules).FloatOrHalf().Dims(planes.With({height.size, width.size}));
  check.Output("dx", dx, dout.dtype(), shape, rules);
  // Nothing bounds the other side of an empty result, so it is not walked.
  if (dout.numel() == 0) geometry.height.out = geometry.width.out = 0;
  if (dx->numel() > 0) detail::InterpolateGrad(context, geometry, dout, dx);
}

SCULL_INSTANTIATE_FUNCTOR(InterpolateFunctor);
SCULL_INSTANTIATE_FUNCTOR(InterpolateGradFunctor);

}  // namespace scull::math
