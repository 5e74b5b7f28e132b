#include "paddle/fluid/operators/math/batch_norm.h"

#include <algorithm>
#include <cmath>

#include "paddle/fluid/operators/math/detail/axis_sum.h"
#include "paddle/fluid/operators/math/detail/batch_norm.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/optional_data.h"
#include "paddle/fluid/operators/math/jit/batch_norm_kernels.h"

namespace scull::math {
namespace {

using detail::ChannelLayout;
using detail::DataOrNull;

ChannelLayout CheckInputs(ArgumentCheck& check, const BatchNormOptions& options, const Tensor& x,
                          const BatchNormParameters& parameters) {
  SCULL_ENFORCE(parameters.variance != nullptr, "batch_norm: the variance is missing");
  return detail::CheckBatchNormInputs(check, options, x, parameters);
}

template <typename Context>
void SumChannels(const Context& context, ChannelLayout layout, const Tensor& terms, Tensor* sums) {
  if (terms.numel() == 0) layout = {0, layout.channels, 1};  // spares a sum for each empty plane
  const detail::AxisSum over_outer{.count = layout.outer, .inner = layout.channels};
  if (layout.inner == 1) return detail::SumAxis(context, over_outer, terms, sums);
  Scratch scratch(context);
  Tensor of_planes(scratch.allocator());
  of_planes.Resize(context, IsHalf(terms.dtype()) ? DataType::kFloat32 : terms.dtype(),
                   {layout.outer, layout.channels});
  detail::SumAxis(context, {.outer = of_planes.numel(), .count = layout.inner}, terms, &of_planes);
  detail::SumAxis(context, over_outer, of_planes, sums);
}

// The maps of all channels, repeated until there are `count`.
template <typename T>
jit::ChannelMaps<T> MakeMaps(const BatchNormParameters& parameters, const Tensor* slopes,
                             double epsilon, int64_t channels, int64_t count, Scratch& scratch) {
  const T* const variance = DataOrNull<T>(parameters.variance);
  const T* const scale = DataOrNull<T>(parameters.scale);
  T* const maps = scratch.Take<T>(4 * count);
  const auto copy_or_zero = [&](const Tensor* from, T* to) {
    return from != nullptr ? std::copy_n(from->data<T>(), channels, to)
                           : std::fill_n(to, channels, 0);
  };
  copy_or_zero(parameters.mean, maps);
  for (int64_t c = 0; c < channels; ++c) {
    const T deviation = variance != nullptr ? std::sqrt(variance[c] + static_cast<T>(epsilon)) : 1;
    maps[count + c] = (scale != nullptr ? scale[c] : 1) / deviation;
  }
  copy_or_zero(parameters.bias, maps + 2 * count);
  copy_or_zero(slopes, maps + 3 * count);
  for (T* map = maps; map < maps + 4 * count; map += count) {
    for (int64_t c = channels; c < count; c += channels) std::copy_n(map, channels, map + c);
  }
  return {
      maps, maps + count, maps + 2 * count, slopes != nullptr ? maps + 3 * count : nullptr, count,
      1};
}

}  // namespace

ChannelLayout detail::CheckBatchNormInputs(ArgumentCheck& check, const BatchNormOptions& options,
                                           const Tensor& x, const BatchNormParameters& parameters) {
  SCULL_ENFORCE(options.epsilon >= 0, "batch_norm: epsilon must not be negative, got {}",
                options.epsilon);
  check.Input("x", x).FloatOrHalf().Must(x.rank() >= 2 && x.rank() <= 5, "have rank 2 to 5");
  const int axis = options.channels_last ? x.rank() - 1 : 1;
  const int64_t channels = x.dim(axis);
  check.Input("mean", parameters.mean).Type(x.dtype()).Numel(channels);
  check.Input("variance", parameters.variance).Type(x.dtype()).Numel(channels);
  check.Input("scale", parameters.scale).Type(x.dtype()).Numel(channels);
  check.Input("bias", parameters.bias).Type(x.dtype()).Numel(channels);
  return {x.shape().Product(0, axis), channels, x.shape().Product(axis + 1, x.rank())};
}

void detail::CheckBatchNormGradients(ArgumentCheck& check, ChannelLayout layout, const Tensor& x,
                                     const BatchNormParameters& parameters, const Tensor& dy,
                                     const BatchNormGradients& gradients) {
  const auto shape_of = [&](const Tensor* parameter) {
    return parameter != nullptr ? parameter->shape() : Shape{layout.channels};
  };
  check.Input("dy", dy).Like(x);
  check.OptionalOutput("dx", gradients.x, x.dtype(), x.shape(),
                       {.lod = x.lod(), .in_place = {&dy}});
  check.OptionalOutput("dscale", gradients.scale, x.dtype(), shape_of(parameters.scale));
  check.OptionalOutput("dbias", gradients.bias, x.dtype(), shape_of(parameters.bias));
}

template <typename Context>
void BatchNormFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                           const BatchNormParameters& parameters, Tensor* y) const {
  ArgumentCheck check(context, "batch_norm");
  const ChannelLayout layout = CheckInputs(check, options_, x, parameters);
  check.Output("y", y, x.dtype(), x.shape(), {.lod = x.lod(), .in_place = {&x}});
  if (x.numel() > 0) detail::Standardize(context, layout, options_.epsilon, x, parameters, {}, y);
}

template <typename Context>
void BatchNormGradFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                               const BatchNormParameters& parameters,
                                               const Tensor& dy,
                                               const BatchNormGradients& gradients) const {
  ArgumentCheck check(context, "batch_norm_grad");
  const ChannelLayout layout = CheckInputs(check, options_, x, parameters);
  detail::CheckBatchNormGradients(check, layout, x, parameters, dy, gradients);

  if (gradients.bias != nullptr) SumChannels(context, layout, dy, gradients.bias);
  if (gradients.scale != nullptr) {
    Scratch scratch(context);
    Tensor terms(scratch.allocator());
    terms.Resize(context, x.dtype(), x.shape());
    if (x.numel() > 0) {
      detail::Standardize(context, layout, options_.epsilon, x,
                          {.mean = parameters.mean, .variance = parameters.variance}, {&dy},
                          &terms);
    }
    SumChannels(context, layout, terms, gradients.scale);
  }
  if (gradients.x != nullptr && x.numel() > 0) {
    detail::Standardize(context, layout, options_.epsilon, dy,
                        {.variance = parameters.variance, .scale = parameters.scale}, {},
                        gradients.x);
  }
}

SCULL_INSTANTIATE_FUNCTOR(BatchNormFunctor);
SCULL_INSTANTIATE_FUNCTOR(BatchNormGradFunctor);

void detail::Standardize(const CpuContext& context, ChannelLayout layout, double epsilon,
                         const Tensor& x, const BatchNormParameters& parameters,
                         SecondOperand second, Tensor* y) {
  // Sixteen short rows of channels make a run of whole vectors.
  const int64_t repeats = layout.inner == 1 && layout.channels < 64 ? 16 : 1;
  VisitFloat(x.dtype(), [&]<typename T>() {
    Scratch scratch(context);
    auto maps = MakeMaps<T>(parameters, second.slopes, epsilon, layout.channels,
                            layout.channels * repeats, scratch);
    maps.inner = layout.inner;
    const auto apply = jit::Get<jit::BatchNormKernels<T>>(context).apply;
    context.ParallelFor(x.numel(), 2, [&](int64_t begin, int64_t end) {
      apply(maps, begin, end, x.data<T>(), DataOrNull<T>(second.values), y->data<T>());
    });
  });
}

}  // namespace scull::math
