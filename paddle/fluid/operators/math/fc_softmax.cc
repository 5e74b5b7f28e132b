#include "paddle/fluid/operators/math/fc_softmax.h"

#include <algorithm>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/softmax.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math {
namespace {

// Each band reads all the weights again. With this many rows, that hides behind the arithmetic
// even if they come from beyond the second-level cache.
constexpr int64_t kLeastBandRows = 48;

int64_t CountBands(const DeviceContext& context, const Tensor& y) {
  if (context.place().is_gpu() || y.numel() == 0) return 1;
  const int64_t cache = static_cast<const CpuContext&>(context).threads() * L2CacheBytes() / 2;
  return std::max<int64_t>(1, std::min(CeilDiv(y.bytes(), cache), y.rows() / kLeastBandRows));
}

}  // namespace

template <typename Context>
void FcSoftmaxFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                           const FcWeights& weights, Tensor* y) const {
  ArgumentCheck check(context, "fc_softmax");
  check.Input("x", x, {.strided = true}).FloatOrHalf().Rank(2);
  check.Output("y", y, x.dtype(), {x.dim(0), weights.columns()}, {.lod = x.lod()});

  const FcFunctor<Context> fc(options_.fc);
  const SoftmaxFunctor<Context> softmax({.log = options_.log});
  const int64_t bands = CountBands(context, *y);
  for (int64_t i = 0; i < bands; ++i) {
    const int64_t first = PartStart(x.dim(0), bands, i);
    const int64_t count = PartStart(x.dim(0), bands, i + 1) - first;
    Tensor band = y->Slice(first, count);
    fc(context, x.Slice(first, count), weights, &band);
    softmax(context, band, &band);
  }
}

SCULL_INSTANTIATE_FUNCTOR(FcSoftmaxFunctor);

}  // namespace scull::math
