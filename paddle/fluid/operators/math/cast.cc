#include "paddle/fluid/operators/math/cast.h"

#include "paddle/fluid/operators/math/detail/cast.h"
#include "paddle/fluid/operators/math/detail/contexts.h"

namespace scull::math {
namespace {

constexpr int64_t kChunk = 16;

// The compiler vectorises the loop of fixed length, where the conversion has a vector form.
template <typename To, typename From>
void ConvertRun(const void* __restrict x, void* __restrict y, int64_t count) {
  const auto* from = static_cast<const From*>(x);
  auto* to = static_cast<To*>(y);
  if constexpr (std::is_same_v<To, float> && std::is_arithmetic_v<From>) {
    for (; count >= kChunk; count -= kChunk, from += kChunk, to += kChunk) {
      for (int64_t i = 0; i < kChunk; ++i) to[i] = detail::Convert<To>(from[i]);
    }
  }
  for (int64_t i = 0; i < count; ++i) to[i] = detail::Convert<To>(from[i]);
}

}  // namespace

template <typename Context>
void CastFunctor<Context>::operator()(const Context& context, const Tensor& x, Tensor* y) const {
  ArgumentCheck check(context, "cast");
  check.Input("x", x);
  check.Output("y", y, to_, x.shape(), {.lod = x.lod()});
  if (x.numel() == 0) return;
  if (to_ != x.dtype()) return detail::Cast(context, x, y);
  context.Copy({y->raw_data(), y->place(), x.raw_data(), x.place(), x.bytes()});
}

SCULL_INSTANTIATE_FUNCTOR(CastFunctor);

void detail::Cast(const CpuContext& context, const Tensor& x, Tensor* y) {
  void (*convert)(const void*, void*, int64_t) = nullptr;
  EveryType::Visit(x.dtype(), [&]<typename From>() {
    EveryType::Visit(y->dtype(), [&]<typename To>() { convert = ConvertRun<To, From>; });
  });
  context.ParallelFor(x.numel(), /*item_cost=*/4, [&](int64_t begin, int64_t end) {
    convert(x.raw_data() + begin * SizeOf(x.dtype()), y->raw_data() + begin * SizeOf(y->dtype()),
            end - begin);
  });
}

}  // namespace scull::math
