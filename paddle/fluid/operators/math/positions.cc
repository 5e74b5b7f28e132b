#include "paddle/fluid/operators/math/positions.h"

#include <cmath>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/numbers.h"
#include "paddle/fluid/operators/math/detail/positions.h"

namespace scull::math {
namespace {

constexpr uint64_t kLongestRange = uint64_t{1} << 53;
constexpr char kBadRange[] = "range: cannot count from {} to {} in steps of {}";

template <typename T, typename Context>
void FillRange(const Context& context, detail::WideSum<T> start, detail::WideSum<T> step,
               int64_t count, Tensor* out) {
  ArgumentCheck(context, "range").Output("out", out, kDataTypeOf<T>, {count});
  detail::ForEachItem(context, {count}, 1, detail::RangeElement<T>{start, step, out->data<T>()});
}

}  // namespace

template <typename Context>
void RangeFunctor<Context>::operator()(const Context& context, double start, double end,
                                       double step, Tensor* out) const {
  const double count = std::ceil((end - start) / step);
  SCULL_ENFORCE(step != 0 && count <= static_cast<double>(kLongestRange), kBadRange, start, end,
                step);
  VisitFloat(dtype_, [&]<typename T>() {
    FillRange<T>(context, start, step, count > 0 ? static_cast<int64_t>(count) : 0, out);
  });
}

template <typename Context>
void RangeFunctor<Context>::operator()(const Context& context, int64_t start, int64_t end,
                                       int64_t step, Tensor* out) const {
  SCULL_ENFORCE(step != 0, kBadRange, start, end, step);
  const auto first = static_cast<uint64_t>(start);
  const auto stride = static_cast<uint64_t>(step);
  const uint64_t distance = static_cast<uint64_t>(end) - first;
  uint64_t count = 0;
  if (step > 0 && end > start) count = (distance - 1) / stride + 1;
  if (step < 0 && end < start) count = (0 - distance - 1) / (0 - stride) + 1;
  SCULL_ENFORCE(count <= kLongestRange, kBadRange, start, end, step);
  VisitType<int32_t, int64_t>(dtype_, [&]<typename T>() {
    FillRange<T>(context, first, stride, static_cast<int64_t>(count), out);
  });
}

template <typename Context>
void CumsumFunctor<Context>::operator()(const Context& context, const Tensor& x, Tensor* y) const {
  ArgumentCheck check(context, "cumsum");
  check.Input("x", x)
      .Types({DataType::kFloat32, DataType::kFloat64, DataType::kInt32, DataType::kInt64})
      .Must(options_.axis >= 0 && options_.axis < x.rank(), "have the axis to sum along");
  check.Output("y", y, x.dtype(), x.shape(), {.lod = x.lod()});
  const int64_t length = x.dim(options_.axis);
  const detail::Items lines = {x.shape().Product(0, options_.axis),
                               x.shape().Product(options_.axis + 1, x.rank())};
  if (x.numel() == 0) return;
  detail::VisitNumber(x.dtype(), [&]<typename T>() {
    detail::ForEachItem(
        context, lines, 4 * length,
        detail::CumsumLine<T>{options_, length, lines.columns, x.data<T>(), y->data<T>()});
  });
}

template <typename Context>
void TriangleFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                          Tensor* y) const {
  ArgumentCheck check(context, "triangle");
  check.Input("x", x).Must(x.rank() >= 2, "have at least two axes");
  check.Output("y", y, x.dtype(), x.shape(), {.lod = x.lod()});
  VisitBits(x.dtype(), [&]<typename Bits>() {
    detail::ForEachItem(context, {x.rows(), x.columns()}, 4,
                        detail::TriangleElement<Bits>{options_, x.dim(x.rank() - 2),
                                                      reinterpret_cast<const Bits*>(x.raw_data()),
                                                      reinterpret_cast<Bits*>(y->raw_data())});
  });
}

SCULL_INSTANTIATE_FUNCTOR(RangeFunctor);
SCULL_INSTANTIATE_FUNCTOR(CumsumFunctor);
SCULL_INSTANTIATE_FUNCTOR(TriangleFunctor);

}  // namespace scull::math
