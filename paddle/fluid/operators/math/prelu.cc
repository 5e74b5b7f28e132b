// The forward pass is a broadcast, so the kernels of elementwise serve it.
#include "paddle/fluid/operators/math/prelu.h"

#include <algorithm>

#include "paddle/fluid/operators/math/detail/broadcast.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/optional_data.h"
#include "paddle/fluid/operators/math/detail/prelu.h"
#include "paddle/fluid/operators/math/jit/prelu_kernels.h"

namespace scull::math {
namespace {

// Declares both, and returns x's shape as [outer, slopes, inner].
Shape CheckInputs(ArgumentCheck& check, const PreluOptions& options, const Tensor& x,
                  const Tensor& alpha) {
  const ArgumentCheck::Argument argument = check.Input("x", x).FloatOrHalf();
  int first = 0;  // the axes that the slopes span
  int last = 0;
  if (options.mode == PreluMode::kChannel) {
    argument.MinRank(2);
    first = options.channels_last ? x.rank() - 1 : 1;
    last = first + 1;
  } else if (options.mode == PreluMode::kElement) {
    argument.MinRank(1);
    first = 1;
    last = x.rank();
  }
  const Shape& shape = x.shape();
  check.Input("alpha", alpha).Type(x.dtype()).Numel(shape.Product(first, last));
  return {shape.Product(0, first), shape.Product(first, last), shape.Product(last, x.rank())};
}

detail::PreluRows AsRows(const Shape& grouped) {
  const int64_t slopes = grouped[1];
  if (slopes == 1) return {1, grouped.numel(), slopes, true};
  if (grouped[2] == 1) return {grouped[0], slopes, slopes, false};
  return {grouped[0] * slopes, grouped[2], slopes, true};
}

}  // namespace

template <typename Context>
void PreluFunctor<Context>::operator()(const Context& context, const Tensor& x, const Tensor& alpha,
                                       Tensor* y) const {
  ArgumentCheck check(context, "prelu");
  const Shape grouped = CheckInputs(check, options_, x, alpha);
  check.Output("y", y, x.dtype(), x.shape(), {.lod = x.lod(), .in_place = {&x}});
  Tensor out = y->Reshape(grouped);
  detail::CombineTo(context, BinaryOp::kLeakyRelu, x.Reshape(grouped),
                    alpha.Reshape({grouped[1], 1}), &out);
}

template <typename Context>
void PreluGradFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                           const Tensor& alpha, const Tensor& dy, Tensor* dx,
                                           Tensor* dalpha) const {
  ArgumentCheck check(context, "prelu_grad");
  const Shape grouped = CheckInputs(check, options_, x, alpha);
  check.Input("dy", dy).Like(x);
  check.OptionalOutput("dx", dx, x.dtype(), x.shape(), {.lod = x.lod(), .in_place = {&x, &dy}});
  check.OptionalOutput("dalpha", dalpha, x.dtype(), alpha.shape());
  const auto backward = [&](Tensor* terms) {
    if (x.numel() > 0) detail::PreluBackward(context, AsRows(grouped), x, alpha, dy, dx, terms);
  };
  if (dalpha == nullptr) return backward(nullptr);
  Tensor sums = dalpha->Reshape({grouped[1], 1});
  detail::SumTermsTo(context, grouped, &sums, backward);
}

SCULL_INSTANTIATE_FUNCTOR(PreluFunctor);
SCULL_INSTANTIATE_FUNCTOR(PreluGradFunctor);

void detail::PreluBackward(const CpuContext& context, const PreluRows& layout, const Tensor& x,
                           const Tensor& alpha, const Tensor& dy, Tensor* dx, Tensor* terms) {
  VisitFloat(x.dtype(), [&]<typename T>() {
    const auto kernel = jit::Get<jit::PreluKernels<T>>(context).backward;
    const jit::PreluArrays<T> arrays = {x.data<T>(), dy.data<T>(), DataOrNull<T>(dx),
                                        DataOrNull<T>(terms)};
    const T* const slopes = alpha.data<T>();
    context.ParallelFor(x.numel(), /*item_cost=*/4, [&](int64_t begin, int64_t end) {
      int64_t row = begin / layout.columns;
      for (int64_t column = begin % layout.columns; begin < end; ++row, column = 0) {
        const int64_t count = std::min(layout.columns - column, end - begin);
        kernel(arrays, begin, count, slopes + (layout.one_per_row ? row % layout.slopes : column),
               layout.one_per_row);
        begin += count;
      }
    });
  });
}

}  // namespace scull::math
