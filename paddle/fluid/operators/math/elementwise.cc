#include "paddle/fluid/operators/math/elementwise.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "paddle/fluid/operators/math/detail/axis_sum.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/elementwise.h"
#include "paddle/fluid/operators/math/detail/numbers.h"
#include "paddle/fluid/operators/math/jit/elementwise_kernels.h"

namespace scull::math {
namespace {

using detail::BinaryOp;
using detail::Broadcast;

// Axes count from the end here, and those that a tensor lacks have size 1.
int64_t SizeFromEnd(const Tensor& tensor, int axis) {
  return axis < tensor.rank() ? tensor.dim(tensor.rank() - 1 - axis) : 1;
}

// 0 where the tensor repeats.
int64_t StrideFromEnd(const Tensor& tensor, int axis) {
  if (SizeFromEnd(tensor, axis) == 1) return 0;
  if (axis == 0) return 1;
  return tensor.row_stride() * tensor.shape().Product(tensor.rank() - axis, tensor.rank() - 1);
}

// Declares both operands and returns the shape that they broadcast to.
Shape CheckOperands(ArgumentCheck& check, const char* functor, const Tensor& x, const Tensor& y) {
  detail::NumberInput(check, "x", x, {.strided = true});
  check.Input("y", y, {.strided = true}).Type(x.dtype());
  Shape shape = x.rank() >= y.rank() ? x.shape() : y.shape();
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int64_t a = SizeFromEnd(x, axis);
    const int64_t b = SizeFromEnd(y, axis);
    SCULL_ENFORCE(a == b || a == 1 || b == 1, "{}: x and y must broadcast, got {} and {}", functor,
                  x, y);
    shape[shape.rank() - 1 - axis] = a == 1 ? b : a;
  }
  return shape;
}

Broadcast MakeBroadcast(const Tensor& x, const Tensor& y, const Tensor& out) {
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

template <typename Context>
void Binary(const Context& context, const char* functor, BinaryOp op, const Tensor& x,
            const Tensor& y, Tensor* out) {
  ArgumentCheck check(context, functor);
  const Shape shape = CheckOperands(check, functor, x, y);
  const bool same_rows = x.rank() == shape.rank() && x.dim(0) == shape[0];
  check.Output("out", out, x.dtype(), shape,
               {.strided = true, .lod = same_rows ? x.lod() : Lod(), .in_place = {&x, &y}});
  if (shape.numel() > 0) detail::Combine(context, op, MakeBroadcast(x, y, *out), x, y, out);
}

// Sums `from` over the axes along which `to` would repeat. Each run of such axes is one pass, and
// the longest goes first, since that leaves the least for the others.
template <typename Context>
void SumTo(const Context& context, const Tensor& from, Tensor* to) {
  if (to->numel() == 0) return;
  if (to->numel() == from.numel()) {
    if (to->raw_data() == from.raw_data()) return;
    return context.Copy({to->raw_data(), to->place(), from.raw_data(), from.place(), to->bytes()});
  }
  detail::StridedLoops<1> runs;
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
    const detail::AxisSum layout = {runs.Count(run - runs.loops), count, inner};
    if (left == 1) return detail::SumAxis(context, layout, rest, to);
    Tensor partial(scratch.allocator());
    partial.Resize(context, IsHalf(to->dtype()) ? DataType::kFloat32 : to->dtype(), {runs.Count()});
    detail::SumAxis(context, layout, rest, &partial);
    rest = partial;
  }
}

bool IsInt64(double value) {
  return value == std::trunc(value) && value >= -0x1p63 && value < 0x1p63;
}

}  // namespace

template <typename Context>
void AddFunctor<Context>::operator()(const Context& context, const Tensor& x, const Tensor& y,
                                     Tensor* out) const {
  Binary(context, "add", BinaryOp::kAdd, x, y, out);
}

template <typename Context>
void AddGradFunctor<Context>::operator()(const Context& context, const Tensor& x, const Tensor& y,
                                         const Tensor& dout, Tensor* dx, Tensor* dy) const {
  ArgumentCheck operands(context, "add_grad");  // never read, so anything may overlap them
  const Shape shape = CheckOperands(operands, "add_grad", x, y);
  ArgumentCheck check(context, "add_grad");
  check.Input("dout", dout).Type(x.dtype()).Dims(shape);
  check.OptionalOutput("dx", dx, x.dtype(), x.shape(), {.lod = x.lod(), .in_place = {&dout}});
  check.OptionalOutput("dy", dy, y.dtype(), y.shape(), {.lod = y.lod(), .in_place = {&dout}});
  if (dx != nullptr) SumTo(context, dout, dx);
  if (dy != nullptr) SumTo(context, dout, dy);
}

template <typename Context>
void ScaleFunctor<Context>::operator()(const Context& context, const Tensor& x, Tensor* y) const {
  ArgumentCheck check(context, "scale");
  detail::NumberInput(check, "x", x);
  SCULL_ENFORCE(IsFloat(x.dtype()) || (IsInt64(options_.scale) && IsInt64(options_.bias)),
                "scale: the scale and the bias of {} must be whole numbers, got {} and {}", x,
                options_.scale, options_.bias);
  check.Output("y", y, x.dtype(), x.shape(), {.lod = x.lod(), .in_place = {&x}});
  detail::Scale(context, options_, x, y);
}

SCULL_INSTANTIATE_FUNCTOR(AddFunctor);
SCULL_INSTANTIATE_FUNCTOR(AddGradFunctor);
SCULL_INSTANTIATE_FUNCTOR(ScaleFunctor);

// The two inner loops go to the kernel as a block; a thread's range may cut a row at either end.
void detail::Combine(const CpuContext& context, BinaryOp op, const Broadcast& broadcast,
                     const Tensor& x, const Tensor& y, Tensor* out) {
  const Broadcast::Loop& across = broadcast.loops[0];
  const Broadcast::Loop& down = broadcast.loops[1];
  VisitNumber(x.dtype(), [&]<typename T>() {
    const auto kernel = jit::Get<jit::ElementwiseKernels<T>>(context).binary[static_cast<int>(op)];
    const T* const x_data = x.matrix<T>().data;
    const T* const y_data = y.matrix<T>().data;
    T* const out_data = out->matrix<T>().data;
    context.ParallelFor(out->numel(), /*item_cost=*/2, [&](int64_t begin, int64_t end) {
      while (begin < end) {
        const int64_t columns = std::min(across.size - begin % across.size, end - begin);
        const int64_t rows_left = down.size - begin / across.size % down.size;
        const int64_t rows =
            columns < across.size ? 1 : std::min(rows_left, (end - begin) / columns);
        const Broadcast::Offsets at = broadcast.At(begin);
        kernel({x_data + at[kX], down.strides[kX], across.strides[kX] == 0},
               {y_data + at[kY], down.strides[kY], across.strides[kY] == 0},
               {out_data + at[kOut], rows, columns, down.strides[kOut]});
        begin += rows * columns;
      }
    });
  });
}

void detail::Scale(const CpuContext& context, const ScaleOptions& options, const Tensor& x,
                   Tensor* y) {
  VisitNumber(x.dtype(), [&]<typename T>() {
    const auto& kernels = jit::Get<jit::ElementwiseKernels<T>>(context);
    context.ParallelFor(x.numel(), /*item_cost=*/1, [&](int64_t begin, int64_t end) {
      kernels.affine(Affine<T>(options), x.data<T>() + begin, y->data<T>() + begin, end - begin);
    });
  });
}

}  // namespace scull::math
