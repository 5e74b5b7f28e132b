#include "paddle/fluid/operators/math/detail/convolution_geometry.h"

#include <limits>

#include "paddle/fluid/framework/argument_check.h"
#include "paddle/fluid/operators/math/detail/im2col_geometry.h"

namespace scull::math {
namespace detail {
namespace {

constexpr int64_t kMostChannels = std::numeric_limits<int>::max();

void CheckRanks(const char* functor, const Shape& images, const Shape& filter) {
  SCULL_ENFORCE((images.rank() == 4 || images.rank() == 5) && filter.rank() == images.rank(),
                "{}: the input and the filter must both have rank 4 or 5, got {} and {}", functor,
                images, filter);
}

void CheckGroups(const char* functor, int64_t groups, const Shape& filter) {
  SCULL_ENFORCE(groups >= 1 && groups <= kMostChannels && filter[0] % groups == 0,
                "{}: groups must be a positive divisor of the filter's first size, got {} for {}",
                functor, groups, filter);
  SCULL_ENFORCE(
      filter[0] >= 0 && filter[0] <= kMostChannels && filter[1] >= 0 && filter[1] <= kMostChannels,
      "{}: the filter's numbers of channels must be from 0 to 2^31 - 1, got {}", functor, filter);
}

Shape ImageShape(bool channels_last, int64_t images, int64_t channels, const Shape& sides) {
  if (channels_last) return Shape{images}.Append(sides).Append({channels});
  return Shape{images, channels}.Append(sides);
}

ConvolutionGeometry Measure(const char* functor, const ConvolutionOptions& options, const Shape& x,
                            const Shape& filter) {
  CheckRanks(functor, x, filter);
  CheckGroups(functor, options.groups, filter);
  const VolumeWindows windows =
      PlaceVolumeWindows(functor, filter.Slice(2, filter.rank()), options.axes, options.layout, x);
  SCULL_ENFORCE(windows.channels == filter[1] * options.groups,
                "{}: a filter of {} in {} groups needs {} input channels, got {} in {}", functor,
                filter, options.groups, filter[1] * options.groups, windows.channels, x);
  return {windows, static_cast<int>(options.groups), static_cast<int>(filter[0])};
}

Shape OutputShape(const ConvolutionGeometry& g, int rank) {
  return ImageShape(g.channels_last, g.images, g.outputs,
                    Shape{g.z.windows, g.y.windows, g.x.windows}.Slice(5 - rank, 3));
}

}  // namespace

ConvolutionGeometry CheckConvolution(const DeviceContext& context, const char* functor,
                                     const ConvolutionOptions& options, const Tensor& x,
                                     const Tensor& filter, Tensor* y) {
  ArgumentCheck check(context, functor);
  check.Input("x", x).FloatOrHalf();
  check.Input("filter", filter).Type(x.dtype());
  const ConvolutionGeometry g = Measure(functor, options, x.shape(), filter.shape());
  check.Output("y", y, x.dtype(), OutputShape(g, x.rank()));
  return g;
}

ConvolutionGeometry CheckConvolutionInputGrad(const DeviceContext& context, const char* functor,
                                              const ConvolutionOptions& options, const Tensor& dy,
                                              const Tensor& filter, const Shape& x_shape,
                                              Tensor* dx) {
  ArgumentCheck check(context, functor);
  check.Input("filter", filter).FloatOrHalf();
  const ConvolutionGeometry g = Measure(functor, options, x_shape, filter.shape());
  check.Input("dy", dy).Type(filter.dtype()).Dims(OutputShape(g, x_shape.rank()));
  check.Output("dx", dx, dy.dtype(), x_shape);
  return g;
}

ConvolutionGeometry CheckConvolutionFilterGrad(const DeviceContext& context, const char* functor,
                                               const ConvolutionOptions& options, const Tensor& x,
                                               const Tensor& dy, const Shape& filter_shape,
                                               Tensor* dfilter) {
  ArgumentCheck check(context, functor);
  check.Input("x", x).FloatOrHalf();
  const ConvolutionGeometry g = Measure(functor, options, x.shape(), filter_shape);
  check.Input("dy", dy).Type(x.dtype()).Dims(OutputShape(g, x.rank()));
  check.Output("dfilter", dfilter, x.dtype(), filter_shape);
  return g;
}

}  // namespace detail

Shape TransposedConvolutionShape(const ConvolutionOptions& options, const Shape& y_shape,
                                 const Shape& filter_shape) {
  constexpr const char* kName = "transposed convolution";
  detail::CheckRanks(kName, y_shape, filter_shape);
  detail::CheckGroups(kName, options.groups, filter_shape);
  const bool last = options.layout == ImageLayout::kNhwc;
  SCULL_ENFORCE((last ? y_shape.back() : y_shape[1]) == filter_shape[0],
                "{}: a filter of {} needs {} input channels, got {}", kName, filter_shape,
                filter_shape[0], y_shape);
  Shape sides = filter_shape.Slice(2, filter_shape.rank());
  for (int axis = 0; axis < sides.rank(); ++axis) {
    sides[axis] = detail::SizeUnderWindows(kName, y_shape[axis + (last ? 1 : 2)],
                                           filter_shape[axis + 2], options.axes[axis]);
  }
  return detail::ImageShape(last, y_shape[0], filter_shape[1] * options.groups, sides);
}

}  // namespace scull::math
