#include "paddle/fluid/operators/math/gather.h"

#include <cstring>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/gather.h"
#include "paddle/fluid/operators/math/detail/parallel_runs.h"
#include "paddle/fluid/operators/math/embedding.h"
#include "paddle/fluid/operators/math/transpose.h"

namespace scull::math {
namespace {

using detail::GatherSizes;

GatherSizes SizesOf(const Shape& x, int axis, const Tensor& index) {
  return {x.Product(0, axis), x[axis], index.numel(), x.Product(axis + 1, x.rank())};
}

Shape GatheredShape(const Shape& x, int axis, const Tensor& index) {
  return x.Slice(0, axis).Append(index.shape()).Append(x.Slice(axis + 1, x.rank()));
}

// Slices are `bytes` long, which may be a compile-time constant.
template <typename Index, typename Bytes>
void CopySlices(const CpuContext& context, GatherSizes sizes, Bytes bytes, const std::byte* x,
                const Index* index, std::byte* out) {
  detail::ParallelForRuns(context, sizes.outer, sizes.picks, 2 * sizes.inner,
                          [=](int64_t outer, int64_t begin, int64_t end) {
                            const int64_t length = sizes.length;
                            const std::byte* const from = x + outer * length * bytes;
                            std::byte* const to = out + outer * sizes.picks * bytes;
                            for (int64_t i = begin; i < end; ++i) {
                              const int64_t pick = index[i];
                              SCULL_ENFORCE(pick >= 0 && pick < length, detail::kBadIndexMessage,
                                            int64_t{pick}, int64_t{i}, sizes.length);
                              std::memcpy(to + i * bytes, from + pick * bytes, bytes);
                            }
                          });
}

}  // namespace

template <typename Context>
void GatherFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                        const Tensor& index, Tensor* out) const {
  ArgumentCheck check(context, "gather");
  check.Input("x", x).MinRank(1);
  check.Input("index", index).Types({DataType::kInt32, DataType::kInt64});
  const int axis = check.Axis(options_.axis, x);
  check.Output("out", out, x.dtype(), GatheredShape(x.shape(), axis, index),
               {.lod = axis > 0 ? x.lod() : Lod()});
  if (out->numel() > 0) detail::Gather(context, SizesOf(x.shape(), axis, index), x, index, out);
}

template <typename Context>
void GatherGradFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                            const Tensor& index, const Tensor& dout,
                                            Tensor* dx) const {
  ArgumentCheck check(context, "gather_grad");
  check.Input("x", x).FloatOrHalf().MinRank(1);
  check.Input("index", index).Types({DataType::kInt32, DataType::kInt64});
  const int axis = check.Axis(options_.axis, x);
  check.Input("dout", dout).Type(x.dtype()).Dims(GatheredShape(x.shape(), axis, index));
  check.Output("dx", dx, x.dtype(), x.shape(), {.lod = x.lod()});
  if (x.numel() == 0) return;

  const GatherSizes sizes = SizesOf(x.shape(), axis, index);
  const int64_t width = sizes.outer * sizes.inner;
  const auto sum_rows = [&](const Tensor& terms, const Tensor& sums) {
    Tensor table = sums.Reshape({sizes.length, width});
    EmbeddingGradFunctor<Context>()(context, x.Reshape(table.shape()), index.Reshape({sizes.picks}),
                                    terms.Reshape({sizes.picks, width}), &table);
  };
  if (sizes.outer == 1) return sum_rows(dout, *dx);

  // With the axis in front, the indices are grouped once and whole rows are added.
  const TransposeFunctor<Context> swap_front({.axes = {1, 0, 2}});
  Scratch scratch(context);
  Tensor terms(scratch.allocator());
  Tensor sums(scratch.allocator());
  swap_front(context, dout.Reshape({sizes.outer, sizes.picks, sizes.inner}), &terms);
  sums.Resize(context, x.dtype(), {sizes.length, sizes.outer, sizes.inner});
  sum_rows(terms, sums);
  Tensor result = dx->Reshape({sizes.outer, sizes.length, sizes.inner});
  swap_front(context, sums, &result);
}

SCULL_INSTANTIATE_FUNCTOR(GatherFunctor);
SCULL_INSTANTIATE_FUNCTOR(GatherGradFunctor);

void detail::Gather(const CpuContext& context, GatherSizes sizes, const Tensor& x,
                    const Tensor& index, Tensor* out) {
  VisitType<int32_t, int64_t>(index.dtype(), [&]<typename Index>() {
    const auto copy = [&](auto bytes) {
      CopySlices(context, sizes, bytes, x.raw_data(), index.data<Index>(), out->raw_data());
    };
    // A call to memcpy would cost more than one number does.
    const int64_t bytes = sizes.inner * SizeOf(x.dtype());
    if (bytes == 4) return copy(std::integral_constant<int64_t, 4>());
    if (bytes == 8) return copy(std::integral_constant<int64_t, 8>());
    copy(bytes);
  });
}

}  // namespace scull::math
