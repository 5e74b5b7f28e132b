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

// The shape that both broadcast to. `what` names them, should there be none.
inline Shape BroadcastShape(const char* what, const Shape& x, const Shape& y) {
  const Shape& shorter = x.rank() < y.rank() ? x : y;
  Shape shape = x.rank() < y.rank() ? y : x;
  for (int axis = 0; axis < shorter.rank(); ++axis) {
    int64_t& size = shape[shape.rank() - shorter.rank() + axis];
    SCULL_ENFORCE(size == shorter[axis] || size == 1 || shorter[axis] == 1,
                  "{} must broadcast, got {} and {}", what, x, y);
    if (size == 1) size = shorter[axis];
  }
  return shape;
}

// x's LoD, if its first axis is that of `shape`.
inline Lod BroadcastLod(const Tensor& x, const Shape& shape) {
  return x.rank() == shape.rank() && x.dim(0) == shape[0] ? x.lod() : Lod();
}

// The loops over `shape`, to which all the tensors broadcast.
template <typename... Tensors>
StridedLoops<sizeof...(Tensors)> BroadcastLoops(const Shape& shape, const Tensors&... tensors) {
  StridedLoops<sizeof...(Tensors)> loops;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    // A strided column has no neighbours, so its inner loop stays at one turn.
    if (loops.rank == 0 && ((StrideFromEnd(tensors, axis) > 1) || ...)) loops.rank = 1;
    loops.Wrap(shape[shape.rank() - 1 - axis], {StrideFromEnd(tensors, axis)...});
  }
  return loops;
}

inline Broadcast MakeBroadcast(const Tensor& x, const Tensor& y, const Tensor& out) {
  return BroadcastLoops(out.shape(), x, y, out);
}

// out = op(x, y), where `out` has its shape already. Any of them may be strided.
template <typename Context>
void CombineTo(const Context& context, BinaryOp op, const Tensor& x, const Tensor& y, Tensor* out) {
  if (out->numel() > 0) Combine(context, op, MakeBroadcast(x, y, *out), x, y, out);
}

// A tensor that must be destroyed before `scratch` is.
inline Tensor Temporary(const DeviceContext& context, Scratch& scratch, DataType dtype,
                        const Shape& shape) {
  Tensor tensor(scratch.allocator());
  tensor.Resize(context, dtype, shape);
  return tensor;
}

// Copies `from`, repeated as need be. Either may be strided.
template <typename Context>
void RepeatTo(const Context& context, const Tensor& from, Tensor* to) {
  CombineTo(context, BinaryOp::kSecond, *to, from, to);
}

// Reduces `from` over the axes along which `to` would repeat. Each run of such axes is one call of
// `pass(layout, in, out)`, and the longest goes first, since that leaves the least for the others.
template <typename Pass>
void ReduceRuns(const DeviceContext& context, const Tensor& from, DataType partial_type, Tensor* to,
                const Pass& pass) {
  if (to->numel() == 0) return;
  if (to->numel() == from.numel()) {
    if (to->raw_data() == from.raw_data()) return;
    return context.Copy({to->raw_data(), to->place(), from.raw_data(), from.place(), to->bytes()});
  }
  StridedLoops<1> runs;
  for (int axis = 0; axis < from.rank(); ++axis) {
    runs.Wrap(SizeFromEnd(from, axis), {StrideFromEnd(*to, axis)});
  }
  const auto to_reduce = [](const auto& run) { return run.strides[0] == 0 && run.size != 1; };
  const auto sooner = [&](const auto& a, const auto& b) {
    return std::pair(to_reduce(a), a.size) > std::pair(to_reduce(b), b.size);
  };
  Scratch scratch(context);
  Tensor rest = from;
  for (auto left = std::count_if(runs.loops, runs.loops + runs.rank, to_reduce); left > 0; --left) {
    auto* const run = std::min_element(runs.loops, runs.loops + runs.rank, sooner);
    const int64_t count = std::exchange(run->size, 1);
    int64_t inner = 1;
    for (const auto* loop = runs.loops; loop != run; ++loop) inner *= loop->size;
    const AxisSum layout = {.outer = runs.Count(run - runs.loops), .count = count, .inner = inner};
    if (left == 1) return pass(layout, rest, to);
    Tensor partial = Temporary(context, scratch, partial_type, {runs.Count()});
    pass(layout, rest, &partial);
    rest = partial;
  }
}

// Sums or averages `from` over the axes along which `to` would repeat.
template <typename Context>
void SumTo(const Context& context, const Tensor& from, Tensor* to, bool mean = false) {
  ReduceRuns(context, from, IsHalf(to->dtype()) ? DataType::kFloat32 : to->dtype(), to,
             [&](AxisSum layout, const Tensor& terms, Tensor* sums) {
               layout.mean = mean;
               SumAxis(context, layout, terms, sums);
             });
}

// Has `write` fill a tensor of that shape, and sums it to `to`, unless that is null.
template <typename Context, typename Write>
void SumTermsTo(const Context& context, const Shape& shape, Tensor* to, const Write& write) {
  if (to == nullptr) return;
  if (to->shape() == shape) return write(to);
  Scratch scratch(context);
  Tensor terms = Temporary(context, scratch, to->dtype(), shape);
  write(&terms);
  SumTo(context, terms, to);
}

}  // namespace scull::math::detail
