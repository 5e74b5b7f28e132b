#include "paddle/fluid/operators/math/pooling.h"

#include "paddle/fluid/operators/math/detail/axis_sum.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/optional_data.h"
#include "paddle/fluid/operators/math/detail/pooling.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math {
namespace {

using detail::PoolAxis;
using detail::PoolGeometry;

// Side `axis` of an input that has `sides`.
PoolAxis AxisOf(const PoolOptions& options, const Shape& sides, int axis) {
  const auto read = [&](const char* name, const Shape& list, int64_t least) {
    SCULL_ENFORCE(
        list.rank() == sides.rank() && list[axis] >= least && list[axis] <= detail::kMostPixels,
        "pooling: {} must be {} numbers from {} to {}, got {}", name, sides.rank(), least,
        detail::kMostPixels, list);
    return list[axis];
  };
  const auto read_or_least = [&](const char* name, const Shape& list, int64_t least) {
    return list.rank() == 0 ? least : read(name, list, least);
  };
  const int64_t in = sides[axis];
  if (options.windows == PoolWindows::kGlobal) return {.in = in, .kernel = in};
  const int64_t kernel = read("kernel", options.kernel, 1);
  if (options.windows == PoolWindows::kAdaptive) {
    if (in == 0 || in % kernel != 0) return {.in = in, .out = kernel, .adaptive = true};
    return {.in = in, .out = kernel, .kernel = in / kernel, .stride = in / kernel};
  }

  PoolAxis result = {.in = in,
                     .kernel = kernel,
                     .stride = read_or_least("stride", options.stride, 1),
                     .count_padding = options.count_padding};
  if (options.windows == PoolWindows::kSame) {
    const int64_t needed = (CeilDiv(in, result.stride) - 1) * result.stride + kernel;
    const int64_t padding = std::max<int64_t>(needed - in, 0);
    result.before = padding / 2;
    result.after = padding - result.before;
  } else {
    result.before = read_or_least("padding", options.padding_before, 0);
    result.after = read_or_least("padding", options.padding_after, 0);
  }
  const int64_t room = result.before + in + result.after - kernel;
  result.out = (options.ceil_mode ? room + result.stride - 1 : room) / result.stride + 1;
  SCULL_ENFORCE(result.out > 0, "pooling: a kernel of {} does not fit sides of {}", options.kernel,
                sides);
  return result;
}

struct Problem {
  PoolGeometry geometry;
  Shape out_shape;
};

Problem CheckInput(ArgumentCheck& check, const PoolOptions& options, const Tensor& x,
                   bool indexed) {
  check.Input("x", x, detail::PixelRules(options.layout))
      .FloatOrHalf()
      .Must(x.rank() >= 3 && x.rank() <= 5, "have rank 3, 4 or 5");
  const bool average = options.reduction == WindowReduction::kAverage;
  SCULL_ENFORCE(!(average && indexed), "pooling: a mean has no index");
  const detail::Planes planes(x.shape(), options.layout);
  detail::CheckSides("pooling", planes.sides);

  PoolGeometry geometry = {.planes = planes.count, .channels = planes.channels, .average = average};
  PoolAxis* const axes[] = {&geometry.depth, &geometry.height, &geometry.width};
  Shape sides = planes.sides;
  for (int axis = 0; axis < sides.rank(); ++axis) {
    PoolAxis& along = *axes[3 - sides.rank() + axis];
    along = AxisOf(options, planes.sides, axis);
    sides[axis] = along.out;
  }
  detail::CheckSides("pooling", sides);
  return {geometry, planes.With(sides)};
}

bool IsOneWindow(const PoolAxis& axis) {
  return axis.out == 1 && axis.Window(0).size() == axis.in && axis.Count(0) == axis.in;
}

// Unlike the windowed kernels, SumAxis shares one image among threads and sums it as a tree.
template <typename Context>
void AverageWholePlanes(const Context& context, const PoolGeometry& geometry, const Tensor& x,
                        Tensor* out) {
  constexpr int64_t kWideRow = 128;
  const int64_t pixels = geometry.in_pixels();
  const int64_t channels = geometry.channels;
  // Few channels would leave vectors part empty, so several pixels are first summed side by side.
  int64_t abreast = 1;
  if (channels > 1 && x.contiguous() && pixels >= kWideRow) {
    while (2 * abreast * channels <= kWideRow && pixels % (2 * abreast) == 0) abreast *= 2;
  }
  detail::AxisSum layout = {.outer = geometry.planes,
                            .count = pixels / abreast,
                            .inner = channels * abreast,
                            .stride = x.contiguous() ? channels * abreast : x.row_stride(),
                            .mean = true};
  Scratch scratch(context);
  Tensor partial(scratch.allocator());
  if (abreast > 1) {
    partial.Resize(context, IsHalf(x.dtype()) ? DataType::kFloat32 : x.dtype(),
                   {layout.outer, layout.inner});
    detail::SumAxis(context, layout, x, &partial);
    layout = {.outer = geometry.planes, .count = abreast, .inner = channels, .mean = true};
  }
  const Tensor& terms = abreast > 1 ? partial : x;
  if (out->contiguous()) return detail::SumAxis(context, layout, terms, out);
  Tensor means(scratch.allocator());
  means.Resize(context, out->dtype(), out->shape());
  detail::SumAxis(context, layout, terms, &means);
  means.CopyTo(context, context.place(), out);
}

}  // namespace

template <typename Context>
void PoolFunctor<Context>::operator()(const Context& context, const Tensor& x, Tensor* out,
                                      Tensor* index) const {
  ArgumentCheck check(context, "pooling");
  const Problem problem = CheckInput(check, options_, x, index != nullptr);
  check.Output("out", out, x.dtype(), problem.out_shape, detail::PixelRules(options_.layout));
  check.OptionalOutput("index", index, DataType::kInt32, problem.out_shape);
  if (out->numel() == 0) return;
  const PoolGeometry& g = problem.geometry;
  if (g.average && IsOneWindow(g.depth) && IsOneWindow(g.height) && IsOneWindow(g.width)) {
    return AverageWholePlanes(context, g, x, out);
  }
  detail::Pool(context, g, x, out, detail::DataOrNull<int32_t>(index));
}

template <typename Context>
void PoolGradFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                          const Tensor* index, const Tensor& dout,
                                          Tensor* dx) const {
  ArgumentCheck check(context, "pooling_grad");
  const Problem problem = CheckInput(check, options_, x, index != nullptr);
  const ArgumentCheck::Rules rules = detail::PixelRules(options_.layout);
  check.Input("index", index).Type(DataType::kInt32).Dims(problem.out_shape);
  check.Input("dout", dout, rules).Type(x.dtype()).Dims(problem.out_shape);
  check.Output("dx", dx, x.dtype(), x.shape(), rules);
  if (dx->numel() == 0) return;

  Scratch scratch(context);
  const int32_t* chosen = detail::DataOrNull<int32_t>(index);
  if (chosen == nullptr && !problem.geometry.average) {
    Tensor maxima(scratch.allocator());
    maxima.Resize(context, x.dtype(), problem.out_shape);
    auto* const found = scratch.Take<int32_t>(maxima.numel());
    detail::Pool(context, problem.geometry, x, &maxima, found);
    return detail::PoolGrad(context, problem.geometry, found, dout, dx);
  }
  detail::PoolGrad(context, problem.geometry, chosen, dout, dx);
}

SCULL_INSTANTIATE_FUNCTOR(PoolFunctor);
SCULL_INSTANTIATE_FUNCTOR(PoolGradFunctor);

}  // namespace scull::math
