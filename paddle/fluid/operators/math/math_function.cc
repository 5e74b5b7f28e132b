#include "paddle/fluid/operators/math/math_function.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "paddle/fluid/operators/math/detail/axis_sum.h"
#include "paddle/fluid/operators/math/detail/byte_rows.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/math_function.h"
#include "paddle/fluid/operators/math/detail/numbers.h"
#include "paddle/fluid/operators/math/elementwise.h"
#include "paddle/fluid/platform/gpu/half.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math {
namespace {

bool FitsInt64(int64_t /*value*/) { return true; }
bool FitsInt64(double value) { return value >= -0x1p63 && value < 0x1p63; }

template <typename T, typename Value>
T Convert(Value value) {
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
    SCULL_ENFORCE(FitsInt64(value) && std::in_range<T>(static_cast<int64_t>(value)),
                  "set_constant: {} cannot hold {}", kDataTypeOf<T>, value);
  }
  return gpu::Narrow<T>(static_cast<gpu::Accumulator<T>>(value));
}

detail::FillPattern PatternOf(DataType dtype, Constant constant) {
  detail::FillPattern pattern;
  VisitType<bool, int8_t, uint8_t, int16_t, int32_t, int64_t, gpu::Half, gpu::BFloat16, float,
            double>(dtype, [&]<typename T>() {
    const T element = std::visit([](auto value) { return Convert<T>(value); }, constant);
    for (size_t i = 0; i < pattern.size(); i += sizeof(T)) {
      std::memcpy(&pattern[i], &element, sizeof(T));
    }
  });
  return pattern;
}

template <typename Context>
void SumEachRow(const Context& context, const Tensor& x, bool mean, Tensor* out) {
  ArgumentCheck check(context, mean ? "rowwise_mean" : "rowwise_sum");
  const auto argument = detail::NumberInput(check, "x", x, {.strided = true}).MinRank(1);
  if (mean) argument.FloatOrHalf();
  check.Output(mean ? "means" : "sums", out, x.dtype(), x.shape().Slice(0, x.rank() - 1),
               {.lod = x.rank() > 1 ? x.lod() : Lod()});
  detail::SumAxis(
      context,
      {.outer = x.rows(), .count = x.columns(), .outer_stride = x.row_stride(), .mean = mean}, x,
      out);
}

}  // namespace

template <typename Context>
void SetConstantFunctor<Context>::operator()(const Context& context, Tensor* x) const {
  SCULL_ENFORCE(x != nullptr, "set_constant: x is a null pointer");
  ArgumentCheck(context, "set_constant").Input("x", x, {.strided = true});
  const detail::FillPattern pattern = PatternOf(x->dtype(), value_);
  if (x->numel() == 0) return;
  const Matrix<std::byte> one_row = {x->raw_data(), 1, x->bytes()};
  detail::Fill(context, pattern, x->contiguous() ? one_row : detail::ByteRows(x));
}

template <typename Context>
void RowwiseAddFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                            const Tensor& row, Tensor* y) const {
  ArgumentCheck check(context, "rowwise_add");
  detail::NumberInput(check, "x", x, {.strided = true}).MinRank(1);
  check.Input("row", row).Type(x.dtype()).Numel(x.columns());
  check.Output("y", y, x.dtype(), x.shape(), {.strided = true, .lod = x.lod(), .in_place = {&x}});
  AddFunctor<Context>()(context, x, row.Reshape({x.columns()}), y);
}

template <typename Context>
void ElementwiseAddToFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                                  Tensor* total) const {
  SCULL_ENFORCE(total != nullptr, "elementwise_add_to: total is a null pointer");
  ArgumentCheck check(context, "elementwise_add_to");
  detail::NumberInput(check, "x", x, {.strided = true});
  check.Input("total", total, {.strided = true}).Like(x);
  AddFunctor<Context>()(context, *total, x, total);
}

template <typename Context>
void ColwiseSumFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                            Tensor* sums) const {
  ArgumentCheck check(context, "colwise_sum");
  detail::NumberInput(check, "x", x, {.strided = true}).MinRank(1);
  check.Output("sums", sums, x.dtype(), {x.columns()});
  detail::SumAxis(context, {.count = x.rows(), .inner = x.columns(), .stride = x.row_stride()}, x,
                  sums);
}

template <typename Context>
void RowwiseSumFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                            Tensor* sums) const {
  SumEachRow(context, x, /*mean=*/false, sums);
}

template <typename Context>
void RowwiseMeanFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                             Tensor* means) const {
  SumEachRow(context, x, /*mean=*/true, means);
}

SCULL_INSTANTIATE_FUNCTOR(SetConstantFunctor);
SCULL_INSTANTIATE_FUNCTOR(RowwiseAddFunctor);
SCULL_INSTANTIATE_FUNCTOR(ElementwiseAddToFunctor);
SCULL_INSTANTIATE_FUNCTOR(ColwiseSumFunctor);
SCULL_INSTANTIATE_FUNCTOR(RowwiseSumFunctor);
SCULL_INSTANTIATE_FUNCTOR(RowwiseMeanFunctor);

// Pages are set by memset where all bytes are equal, and else copied from one that is in cache.
void detail::Fill(const CpuContext& context, const FillPattern& pattern, Matrix<std::byte> rows) {
  constexpr int64_t kPage = 4096;
  const int64_t page_bytes = std::min(rows.columns, kPage);
  const bool uniform = std::equal(pattern.begin() + 1, pattern.end(), pattern.begin());
  alignas(64) std::byte page[kPage];
  for (int64_t i = 0; !uniform && i < page_bytes; i += std::ssize(pattern)) {
    std::memcpy(page + i, pattern.data(), pattern.size());
  }
  const int64_t pages = CeilDiv(rows.columns, kPage);
  context.ParallelFor(rows.rows * pages, page_bytes / 4, [&](int64_t begin, int64_t end) {
    for (int64_t item = begin; item < end; ++item) {
      const int64_t column = item % pages * kPage;
      const int64_t bytes = std::min(kPage, rows.columns - column);
      if (uniform) {
        std::fill_n(rows[item / pages] + column, bytes, pattern[0]);
      } else {
        std::copy_n(page, bytes, rows[item / pages] + column);
      }
    }
  });
}

}  // namespace scull::math
