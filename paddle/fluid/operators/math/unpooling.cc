#include "paddle/fluid/operators/math/unpooling.h"

#include <cstring>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/unpooling.h"

namespace scull::math {
namespace {

using detail::UnpoolGeometry;

UnpoolGeometry GeometryOf(const detail::Planes& pooled, const Shape& sides) {
  SCULL_ENFORCE(sides.rank() == pooled.sides.rank(), "unpool: expected {} sides, got {}",
                pooled.sides.rank(), sides);
  detail::CheckSides("unpool", pooled.sides);
  detail::CheckSides("unpool", sides);
  return {pooled.count, pooled.channels, pooled.sides.numel(), sides.numel()};
}

// Calls `visit(small, large)` with the offsets of each element of a plane in both images, in order.
template <typename Visit>
void ForEachPair(const UnpoolGeometry g, const int32_t* index, int64_t plane, const Visit& visit) {
  const int64_t count = g.small_pixels * g.channels;
  int64_t channel = 0;
  for (int64_t i = plane * count; i < (plane + 1) * count; ++i) {
    const int64_t position = index[i];
    SCULL_ENFORCE(position >= 0 && position < g.large_pixels, detail::kBadUnpoolIndex,
                  int64_t{position}, int64_t{i}, int64_t{g.large_pixels});
    visit(i, (plane * g.large_pixels + position) * g.channels + channel);
    channel = channel + 1 < g.channels ? channel + 1 : 0;
  }
}

template <typename Bits>
void Move(const std::byte* from, int64_t source, std::byte* to, int64_t target) {
  std::memcpy(to + target * sizeof(Bits), from + source * sizeof(Bits), sizeof(Bits));
}

int64_t PlaneCost(const UnpoolGeometry& g) {
  return (3 * g.small_pixels + g.large_pixels) * g.channels;
}

}  // namespace

template <typename Context>
void UnpoolFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                        const Tensor& index, const Shape& sides,
                                        Tensor* out) const {
  ArgumentCheck check(context, "unpool");
  check.Input("x", x).MinRank(3);
  check.Input("index", index).Type(DataType::kInt32).Dims(x.shape());
  const detail::Planes pooled(x.shape(), options_.layout);
  const UnpoolGeometry geometry = GeometryOf(pooled, sides);
  check.Output("out", out, x.dtype(), pooled.With(sides));
  if (x.numel() == 0 && out->numel() == 0) return;
  detail::Unpool(context, geometry, index.data<int32_t>(), x, out);
}

template <typename Context>
void UnpoolGradFunctor<Context>::operator()(const Context& context, const Tensor& index,
                                            const Tensor& dout, Tensor* dx) const {
  ArgumentCheck check(context, "unpool_grad");
  check.Input("index", index).Type(DataType::kInt32).MinRank(3);
  const auto gradient = check.Input("dout", dout).Rank(index.rank());
  const detail::Planes pooled(index.shape(), options_.layout);
  const Shape sides = detail::Planes(dout.shape(), options_.layout).sides;
  gradient.Dims(pooled.With(sides));
  const UnpoolGeometry geometry = GeometryOf(pooled, sides);
  check.Output("dx", dx, dout.dtype(), index.shape());
  if (dx->numel() > 0) detail::UnpoolGrad(context, geometry, index.data<int32_t>(), dout, dx);
}

SCULL_INSTANTIATE_FUNCTOR(UnpoolFunctor);
SCULL_INSTANTIATE_FUNCTOR(UnpoolGradFunctor);

void detail::Unpool(const CpuContext& context, const UnpoolGeometry& g, const int32_t* index,
                    const Tensor& x, Tensor* out) {
  VisitBits(x.dtype(), [&]<typename Bits>() {
    const int64_t plane_bytes = g.large_pixels * g.channels * SizeOf(x.dtype());
    context.ParallelFor(g.planes, PlaneCost(g), [&](int64_t begin, int64_t end) {
      const std::byte* const from = x.raw_data();
      std::byte* const to = out->raw_data();
      for (int64_t plane = begin; plane < end; ++plane) {
        std::fill_n(to + plane * plane_bytes, plane_bytes, std::byte{0});
        ForEachPair(g, index, plane,
                    [=](int64_t small, int64_t large) { Move<Bits>(from, small, to, large); });
      }
    });
  });
}

void detail::UnpoolGrad(const CpuContext& context, const UnpoolGeometry& g, const int32_t* index,
                        const Tensor& dout, Tensor* dx) {
  VisitBits(dout.dtype(), [&]<typename Bits>() {
    context.ParallelFor(g.planes, PlaneCost(g), [&](int64_t begin, int64_t end) {
      const std::byte* const from = dout.raw_data();
      std::byte* const to = dx->raw_data();
      for (int64_t plane = begin; plane < end; ++plane) {
        ForEachPair(g, index, plane,
                    [=](int64_t small, int64_t large) { Move<Bits>(from, large, to, small); });
      }
    });
  });
}

}  // namespace scull::math
