#include "paddle/fluid/operators/math/dropout.h"

#include <algorithm>
#include <cmath>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/dropout.h"
#include "paddle/fluid/operators/math/jit/dropout_kernels.h"

namespace scull::math {

template <typename Context>
void DropoutFunctor<Context>::operator()(const Context& context, RandomStream stream,
                                         const Tensor& x, Tensor* y) const {
  const double probability = options_.probability;
  SCULL_ENFORCE(probability >= 0 && probability <= 1,
                "dropout: the probability must be from 0 to 1, got {}", probability);
  ArgumentCheck check(context, "dropout");
  check.Input("x", x, {.strided = true}).FloatOrHalf();
  check.Output("y", y, x.dtype(), x.shape(), {.strided = true, .lod = x.lod(), .in_place = {&x}});
  if (x.numel() == 0) return;
  const auto threshold = static_cast<int32_t>(std::lround(probability * 0x1p16));
  const double factor = options_.upscale && probability < 1 ? 1 / (1 - probability) : 1;
  detail::ApplyMask(context, {stream, threshold, factor}, x, y);
}

SCULL_INSTANTIATE_FUNCTOR(DropoutFunctor);

void detail::ApplyMask(const CpuContext& context, const DropoutMask& mask, const Tensor& x,
                       Tensor* y) {
  VisitFloat(x.dtype(), [&]<typename T>() {
    const auto apply = jit::Get<jit::DropoutKernels<T>>(context).apply;
    const bool joined = x.contiguous() && y->contiguous();
    const Matrix<const T> from = Runs(x.matrix<T>(), joined);
    const Matrix<T> to = Runs(y->matrix<T>(), joined);
    context.ParallelFor(x.numel(), /*item_cost=*/4, [&](int64_t begin, int64_t end) {
      while (begin < end) {
        const int64_t row = begin / from.columns;
        const int64_t column = begin % from.columns;
        const int64_t count = std::min({end - begin, from.columns - column, jit::kDropoutRun});
        apply(mask, begin, count, from[row] + column, to[row] + column);
        begin += count;
      }
    });
  });
}

}  // namespace scull::math
