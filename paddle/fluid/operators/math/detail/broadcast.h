// Internal: repeating a tensor along axes, and summing it back. Nothing here checks its arguments.
#pragma once

#include <algorithm>
#include <utility>

#include "paddle/fluid/operators/math/detail/axis_sum.h"
#include "paddle/fluid/operators/math/detail/elementwise.h"

namespace scull::math::detail {

// Axes count from the end here, and those that a tensor lacks have size 1.
inline int64_t SizeFromEnd(const Tensor& tensor, int axis) {
  return axis < tensor.rank() ? tensor.dim(tensor.rank() - 1 - axis) : 1;
}

// 0 where the tensor repeats.
inline int64_t StrideFromEnd(const Tensor& tensor, int axis) {
  if (SizeFromEnd(tensor, axis) == 1) return 0;
  if (axis == 0) return 1;
  return tensor.row_stride() * tensor.shape().Product(tensor.rank() - axis, tensor.rank() - 1);
}

inline Broadcast MakeBroadcast(const Tensor& x, const Tensor& y, const Tensor& out) {
  Broadcast broadcast;
  for (int axis = 0; axis < out.rank(); ++axis) {
    const Broadcast::Offsets strides = {StrideFromEnd(x, axis), StrideFromEnd(y, axis),
                                        StrideFromEnd(out, axis)};
    // A strided column has no neighbours, so its inner loop stays at one turn.
    if (broadcast.rank == 0 && *std::max_element(strides.begin(), strides.end()) > 1) {
      broadcast.rank = 1;
    }
    broadcast.Wrap(SizeFromEnd(out, axis), strides);
  }
  return broadcast;
}

// Copies `from`, repeated as need be. Either may be strided.
template <typename Context>
void RepeatTo(const Context& context, const Tensor& from, Tensor* to) {
  if (to->numel() == 0) return;
  Combine(context, BinaryOp::kSecond, MakeBroadcast(*to, from, *to), *to, from, to);
}

// Sums or averages `from` over the axes along which `to` would repeat. Each run of such axes is one
// pass, and the longest goes first, since that leaves the least for the others.
template <typename Context>
void SumTo(const Context& context, const Tensor& from, Tensor* to, bool mean = false) {
  if (to->numel() == 0) return;
  if (to->numel() == from.numel()) {
    if (to->raw_data() == from.raw_data()) return;
    return context.Copy({to->raw_data(), to->place(), from.raw_data(), from.place(), to->bytes()});
  }
  StridedLoops<1> runs;
  for (int axis = 0; axis < from.rank(); ++axis) {
    runs.Wrap(SizeFromEnd(from, axis), {StrideFromEnd(*to, axis)});
  }
  const auto to_sum = [](const auto& run) { return run.strides[0] == 0 && run.size != 1; };
  const auto sooner = [&](const auto& a, const auto& b) {
    return std::pair(to_sum(a), a.size) > std::pair(to_sum(b), b.size);
  };
  Scratch scratch(context);
  Tensor rest = from;
  for (auto left = std::count_if(runs.loops, runs.loops + runs.rank, to_sum); left > 0; --left) {
    auto* const run = std::min_element(runs.loops, runs.loops + runs.rank, sooner);
    const int64_t count = std::exchange(run->size, 1);
    int64_t inner = 1;
    for (const auto* loop = runs.loops; loop != run; ++loop) inner *= loop->size;
    const AxisSum layout = {
        .outer = runs.Count(run - runs.loops), .count = count, .inner = inner, .mean = mean};
    if (left == 1) return SumAxis(context, layout, rest, to);
    Tensor partial(scratch.allocator());
    partial.Resize(context, IsHalf(to->dtype()) ? DataType::kFloat32 : to->dtype(), {runs.Count()});
    SumAxis(context, layout, rest, &partial);
    rest = partial;
  }
}

}  // namespace scull::math::detail
