#include "paddle/fluid/operators/math/elementwise.h"

#include <cmath>

#include "paddle/fluid/operators/math/detail/broadcast.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/numbers.h"
#include "paddle/fluid/operators/math/detail/where.h"

namespace scull::math {
namespace {

using detail::CombineTo;

// Declares both, and returns the shape that they broadcast to.
Shape CheckOperands(ArgumentCheck& check, BinaryOp op, const Tensor& x, const Tensor& y) {
  const bool logical = op >= BinaryOp::kLogicalAnd && op <= BinaryOp::kLogicalNand;
  const bool takes_bool = op == BinaryOp::kSecond || detail::Compares(op);
  if (logical || (takes_bool && x.dtype() == DataType::kBool)) {
    check.Input("x", x, {.strided = true}).Type(DataType::kBool);
  } else if (op >= BinaryOp::kLeakyRelu && op <= BinaryOp::kPowByExponent) {
    check.Input("x", x, {.strided = true}).FloatOrHalf();
  } else {
    detail::NumberInput(check, "x", x, {.strided = true});
  }
  check.Input("y", y, {.strided = true}).Type(x.dtype());
  return detail::BroadcastShape("elementwise: x and y", x.shape(), y.shape());
}

// The ways in which an operand's gradient comes from dout. Each does nothing for a null one.
template <typename Context>
struct Backward {
  void Sum(Tensor* gradient) const {
    if (gradient != nullptr) detail::SumTo(context, dout, gradient);
  }

  void Negate(Tensor* gradient) const {
    if (gradient != nullptr) detail::Scale(context, {.scale = -1}, *gradient, gradient);
  }

  // The sum of op(dout, operand).
  void SumOf(BinaryOp op, const Tensor& operand, Tensor* gradient) const {
    detail::SumTermsTo(context, dout.shape(), gradient,
                       [&](Tensor* terms) { CombineTo(context, op, dout, operand, terms); });
  }

  // The sum of derivative(x, y) dout.
  void Chain(BinaryOp derivative, Tensor* gradient) const {
    detail::SumTermsTo(context, dout.shape(), gradient, [&](Tensor* terms) {
      CombineTo(context, derivative, x, y, terms);
      CombineTo(context, BinaryOp::kMultiply, *terms, dout, terms);
    });
  }

  // The sum of -dout x / y^2, without the square, which could overflow.
  void OfDivisor(Tensor* dy) const {
    if (dy == nullptr) return;
    Chain(BinaryOp::kDivide, dy);
    CombineTo(context, BinaryOp::kDivide, *dy, y, dy);
    Negate(dy);
  }

  // dx takes dout where low < high, and dy takes the rest.
  void Route(const Tensor& low, const Tensor& high, Tensor* dx, Tensor* dy) const {
    Scratch scratch(context);
    Tensor x_won = detail::Temporary(context, scratch, DataType::kBool, dout.shape());
    CombineTo(context, BinaryOp::kLessThan, low, high, &x_won);
    detail::SplitGradient(context, x_won, dout, dx, dy);
  }

  const Context& context;
  const Tensor& x;
  const Tensor& y;
  const Tensor& dout;
};

bool IsInt64(double value) {
  return value == std::trunc(value) && value >= -0x1p63 && value < 0x1p63;
}

}  // namespace

template <typename Context>
void BinaryFunctor<Context>::operator()(const Context& context, const Tensor& x, const Tensor& y,
                                        Tensor* out) const {
  ArgumentCheck check(context, "elementwise");
  const Shape shape = CheckOperands(check, op_, x, y);
  check.Output("out", out, detail::Compares(op_) ? DataType::kBool : x.dtype(), shape,
               {.strided = true, .lod = detail::BroadcastLod(x, shape), .in_place = {&x, &y}});
  if (op_ == BinaryOp::kGreaterThan) return CombineTo(context, BinaryOp::kLessThan, y, x, out);
  if (op_ == BinaryOp::kGreaterEqual) return CombineTo(context, BinaryOp::kLessEqual, y, x, out);
  CombineTo(context, op_, x, y, out);
}

template <typename Context>
void BinaryGradFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                            const Tensor& y, const Tensor& dout, Tensor* dx,
                                            Tensor* dy) const {
  ArgumentCheck check(context, "elementwise_grad");
  const Shape shape = CheckOperands(check, op_, x, y);
  check.Input("dout", dout).FloatOrHalf().Type(x.dtype()).Dims(shape);
  check.OptionalOutput("dx", dx, x.dtype(), x.shape(), {.lod = x.lod()});
  check.OptionalOutput("dy", dy, y.dtype(), y.shape(), {.lod = y.lod()});
  const Backward<Context> backward = {context, x, y, dout};
  switch (op_) {
    case BinaryOp::kAdd:
      backward.Sum(dx);
      return backward.Sum(dy);
    case BinaryOp::kSubtract:
      backward.Sum(dx);
      backward.Sum(dy);
      return backward.Negate(dy);
    case BinaryOp::kMultiply:
      backward.SumOf(BinaryOp::kMultiply, y, dx);
      return backward.SumOf(BinaryOp::kMultiply, x, dy);
    case BinaryOp::kDivide:
      backward.SumOf(BinaryOp::kDivide, y, dx);
      return backward.OfDivisor(dy);
    case BinaryOp::kModulo:
      backward.Sum(dx);
      backward.Chain(BinaryOp::kFloorDivide, dy);
      return backward.Negate(dy);
    case BinaryOp::kMax:
      return backward.Route(y, x, dx, dy);
    case BinaryOp::kMin:
      return backward.Route(x, y, dx, dy);
    case BinaryOp::kPow:
      backward.Chain(BinaryOp::kPowByBase, dx);
      return backward.Chain(BinaryOp::kPowByExponent, dy);
    default:
      Fail(ErrorCode::kUnsupported, "elementwise_grad: this operation has no gradient");
  }
}

template <typename Context>
void LogicalNotFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                            Tensor* y) const {
  ArgumentCheck check(context, "logical_not");
  check.Input("x", x).Type(DataType::kBool);
  check.Output("y", y, x.dtype(), x.shape(), {.lod = x.lod(), .in_place = {&x}});
  CombineTo(context, BinaryOp::kLogicalNand, x, x, y);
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

SCULL_INSTANTIATE_FUNCTOR(BinaryFunctor);
SCULL_INSTANTIATE_FUNCTOR(BinaryGradFunctor);
SCULL_INSTANTIATE_FUNCTOR(LogicalNotFunctor);
SCULL_INSTANTIATE_FUNCTOR(ScaleFunctor);

}  // namespace scull::math
