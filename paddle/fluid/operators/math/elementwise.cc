#include "paddle/fluid/operators/math/elementwise.h"

#include <algorithm>
#include <cmath>

#include "paddle/fluid/operators/math/detail/broadcast.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/elementwise.h"
#include "paddle/fluid/operators/math/detail/numbers.h"
#include "paddle/fluid/operators/math/jit/elementwise_kernels.h"

namespace scull::math {
namespace {

using detail::BinaryOp;
using detail::Broadcast;
using detail::SizeFromEnd;

// Declares y, once x is, and returns the shape that they broadcast to.
Shape CheckOperands(ArgumentCheck& check, const char* functor, const Tensor& x, const Tensor& y) {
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

template <typename Context>
void Binary(const Context& context, const char* functor, BinaryOp op, const Tensor& x,
            const Tensor& y, Tensor* out) {
  ArgumentCheck check(context, functor);
  if (op == BinaryOp::kLogicalAnd) {
    check.Input("x", x, {.strided = true}).Type(DataType::kBool);
  } else {
    detail::NumberInput(check, "x", x, {.strided = true});
  }
  const Shape shape = CheckOperands(check, functor, x, y);
  const bool same_rows = x.rank() == shape.rank() && x.dim(0) == shape[0];
  check.Output("out", out, detail::Compares(op) ? DataType::kBool : x.dtype(), shape,
               {.strided = true, .lod = same_rows ? x.lod() : Lod(), .in_place = {&x, &y}});
  if (shape.numel() > 0) detail::Combine(context, op, detail::MakeBroadcast(x, y, *out), x, y, out);
}

// The two inner loops go to the kernel as a block; a thread's range may cut a row at either end.
template <typename T, typename Out>
void CombineBlocks(const CpuContext& context, jit::BinaryKernel<T, Out> kernel,
                   const Broadcast& broadcast, const Tensor& x, const Tensor& y, Tensor* out) {
  using detail::kOut, detail::kX, detail::kY;
  const Broadcast::Loop& across = broadcast.loops[0];
  const Broadcast::Loop& down = broadcast.loops[1];
  const auto* const x_data = reinterpret_cast<const T*>(x.raw_data());
  const auto* const y_data = reinterpret_cast<const T*>(y.raw_data());
  auto* const out_data = reinterpret_cast<Out*>(out->raw_data());
  context.ParallelFor(out->numel(), /*item_cost=*/2, [&](int64_t begin, int64_t end) {
    while (begin < end) {
      const int64_t columns = std::min(across.size - begin % across.size, end - begin);
      const int64_t rows_left = down.size - begin / across.size % down.size;
      const int64_t rows = columns < across.size ? 1 : std::min(rows_left, (end - begin) / columns);
      const Broadcast::Offsets at = broadcast.At(begin);
      kernel({x_data + at[kX], down.strides[kX], across.strides[kX] == 0},
             {y_data + at[kY], down.strides[kY], across.strides[kY] == 0},
             {out_data + at[kOut], rows, columns, down.strides[kOut]});
      begin += rows * columns;
    }
  });
}

// The kernels take a bool as a byte.
template <typename Visitor>
void VisitLane(DataType type, const Visitor& visit) {
  if (type == DataType::kBool) return visit.template operator()<uint8_t>();
  detail::VisitNumber(type, visit);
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
  detail::NumberInput(operands, "x", x, {.strided = true});
  const Shape shape = CheckOperands(operands, "add_grad", x, y);
  ArgumentCheck check(context, "add_grad");
  check.Input("dout", dout).Type(x.dtype()).Dims(shape);
  check.OptionalOutput("dx", dx, x.dtype(), x.shape(), {.lod = x.lod(), .in_place = {&dout}});
  check.OptionalOutput("dy", dy, y.dtype(), y.shape(), {.lod = y.lod(), .in_place = {&dout}});
  if (dx != nullptr) detail::SumTo(context, dout, dx);
  if (dy != nullptr) detail::SumTo(context, dout, dy);
}

template <typename Context>
void LessThanFunctor<Context>::operator()(const Context& context, const Tensor& x, const Tensor& y,
                                          Tensor* out) const {
  Binary(context, "less_than", BinaryOp::kLessThan, x, y, out);
}

template <typename Context>
void LogicalAndFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                            const Tensor& y, Tensor* out) const {
  Binary(context, "logical_and", BinaryOp::kLogicalAnd, x, y, out);
}

template <typename Context>
void LogicalNotFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                            Tensor* y) const {
  ArgumentCheck check(context, "logical_not");
  check.Input("x", x).Type(DataType::kBool);
  check.Output("y", y, x.dtype(), x.shape(), {.lod = x.lod(), .in_place = {&x}});
  detail::Map(context, detail::UnaryOp::kLogicalNot, x, y);
}

template <typename Context>
void LogFunctor<Context>::operator()(const Context& context, const Tensor& x, Tensor* y) const {
  ArgumentCheck check(context, "log");
  check.Input("x", x).FloatOrHalf();
  check.Output("y", y, x.dtype(), x.shape(), {.lod = x.lod(), .in_place = {&x}});
  detail::Map(context, detail::UnaryOp::kLog, x, y);
}

template <typename Context>
void LogGradFunctor<Context>::operator()(const Context& context, const Tensor& x, const Tensor& dy,
                                         Tensor* dx) const {
  ArgumentCheck check(context, "log_grad");
  check.Input("x", x).FloatOrHalf();
  check.Input("dy", dy).Like(x);
  check.Output("dx", dx, x.dtype(), x.shape(), {.lod = x.lod(), .in_place = {&x, &dy}});
  if (x.numel() == 0) return;
  detail::Combine(context, BinaryOp::kDivide, detail::MakeBroadcast(dy, x, *dx), dy, x, dx);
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
SCULL_INSTANTIATE_FUNCTOR(LessThanFunctor);
SCULL_INSTANTIATE_FUNCTOR(LogicalAndFunctor);
SCULL_INSTANTIATE_FUNCTOR(LogicalNotFunctor);
SCULL_INSTANTIATE_FUNCTOR(LogFunctor);
SCULL_INSTANTIATE_FUNCTOR(LogGradFunctor);
SCULL_INSTANTIATE_FUNCTOR(ScaleFunctor);

void detail::Combine(const CpuContext& context, BinaryOp op, const Broadcast& broadcast,
                     const Tensor& x, const Tensor& y, Tensor* out) {
  VisitLane(x.dtype(), [&]<typename T>() {
    const auto& kernels = jit::Get<jit::ElementwiseKernels<T>>(context);
    if (Compares(op)) return CombineBlocks(context, kernels.comparison(op), broadcast, x, y, out);
    CombineBlocks(context, kernels.binary(op), broadcast, x, y, out);
  });
}

void detail::Map(const CpuContext& context, UnaryOp op, const Tensor& x, Tensor* y) {
  VisitLane(x.dtype(), [&]<typename T>() {
    const auto kernel = jit::Get<jit::ElementwiseKernels<T>>(context).unary(op);
    const auto* const from = reinterpret_cast<const T*>(x.raw_data());
    auto* const to = reinterpret_cast<T*>(y->raw_data());
    context.ParallelFor(x.numel(), /*item_cost=*/4, [&](int64_t begin, int64_t end) {
      kernel(from + begin, to + begin, end - begin);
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
