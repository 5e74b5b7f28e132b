#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/cast_input.h"
#include "paddle/fluid/operators/math/elementwise.h"
#include "paddle/fluid/operators/operator_table.h"

namespace scull::operators {
namespace {

using math::BinaryOp;

struct Row {
  const char* type;
  BinaryOp op;
  bool has_gradient = false;
  // Releases before this one did that to integers instead.
  int64_t since = 0;
  BinaryOp before = op;
};

constexpr Row kRows[] = {
    {"elementwise_add", BinaryOp::kAdd, true},
    {"elementwise_sub", BinaryOp::kSubtract, true},
    {"elementwise_mul", BinaryOp::kMultiply, true},
    {"elementwise_div", BinaryOp::kDivide, true},
    {"elementwise_max", BinaryOp::kMax, true},
    {"elementwise_min", BinaryOp::kMin, true},
    {"elementwise_pow", BinaryOp::kPow, true},
    {"elementwise_floordiv", BinaryOp::kFloorDivide, false, 2'006'000, BinaryOp::kDivide},
    {"elementwise_mod", BinaryOp::kModulo, true, 2'000'000, BinaryOp::kRemainder},
    {"equal", BinaryOp::kEqual},
    {"not_equal", BinaryOp::kNotEqual},
    {"less_than", BinaryOp::kLessThan},
    {"less_equal", BinaryOp::kLessEqual},
    {"greater_than", BinaryOp::kGreaterThan},
    {"greater_equal", BinaryOp::kGreaterEqual},
    {"logical_and", BinaryOp::kLogicalAnd},
    {"logical_or", BinaryOp::kLogicalOr},
    {"logical_xor", BinaryOp::kLogicalXor},
};

// Gives `operand` the trailing 1s that make NumPy's rule align it at `axis` of a larger rank.
Tensor AlignAt(int axis, int rank, const Tensor& operand) {
  const int first = axis < 0 ? rank - operand.rank() + 1 + axis : axis;
  Shape shape = operand.shape();
  const auto end = [&] { return int64_t{first} + shape.rank(); };
  // Old programs let an operand's own trailing 1s hang over the end.
  while (end() > rank && shape.rank() > 0 && shape.back() == 1) {
    shape = shape.Slice(0, shape.rank() - 1);
  }
  SCULL_ENFORCE(first >= 0 && end() <= rank, "{} does not fit at axis {} of an operand of rank {}",
                operand, axis, rank);
  while (end() < rank) shape = shape.Append({1});
  return operand.Reshape(shape);
}

// X and Y, with the one of lower rank aligned at the attribute `axis` of the other.
class Operands {
 public:
  explicit Operands(OpBuilder& op)
      : x_(op.In("X")), y_(op.In("Y")), axis_(op.attributes().Get<int>("axis", -1)) {}

  const Tensor& x(const Frame& frame) const { return frame[x_]; }
  const Tensor& y(const Frame& frame) const { return frame[y_]; }

  template <typename Use>
  void Aligned(const Frame& frame, const Use& use) const {
    const Tensor& x = frame[x_];
    const Tensor& y = frame[y_];
    if (axis_ == -1 || x.rank() == y.rank()) return use(x, y);
    if (x.rank() > y.rank()) return use(x, AlignAt(axis_, x.rank(), y));
    use(AlignAt(axis_, y.rank(), x), y);
  }

 private:
  Input x_;
  Input y_;
  int axis_;
};

template <typename Context>
class ElementwiseOp {
 public:
  ElementwiseOp(const Context& /*context*/, OpBuilder& op)
      : operands_(op), out_(op.Out("Out")), logical_(op.type().starts_with("logical_")) {
    const Row& row = RowOf(kRows, op);
    on_floats_ = row.op;
    on_integers_ = op.version() >= row.since ? row.op : row.before;
  }

  void Run(const Context& context, const Frame& frame) const {
    operands_.Aligned(frame, [&](const Tensor& x, const Tensor& y) {
      const math::BinaryFunctor<Context> binary(IsFloat(x.dtype()) ? on_floats_ : on_integers_);
      if (!logical_) return binary(context, x, y, frame[out_]);
      const CastInput left(context, x, DataType::kBool);
      const CastInput right(context, y, DataType::kBool);
      binary(context, left.get(), right.get(), frame[out_]);
    });
  }

 private:
  Operands operands_;
  Output out_;
  bool logical_;
  BinaryOp on_floats_;
  BinaryOp on_integers_;
};

template <typename Context>
class ElementwiseGradOp {
 public:
  ElementwiseGradOp(const Context& /*context*/, OpBuilder& op)
      : operands_(op),
        dout_(op.In("Out@GRAD")),
        dx_(op.OptionalOut("X@GRAD")),
        dy_(op.OptionalOut("Y@GRAD")),
        gradient_(RowOf(kRows, op).op) {}

  void Run(const Context& context, const Frame& frame) const {
    Tensor* const dx = frame[dx_];
    Tensor* const dy = frame[dy_];
    operands_.Aligned(frame, [&](const Tensor& x, const Tensor& y) {
      gradient_(context, x, y, frame[dout_], dx, dy);
    });
    if (dx != nullptr) *dx = dx->Reshape(operands_.x(frame).shape());
    if (dy != nullptr) *dy = dy->Reshape(operands_.y(frame).shape());
  }

 private:
  Operands operands_;
  Input dout_;
  OptionalOutput dx_;
  OptionalOutput dy_;
  math::BinaryGradFunctor<Context> gradient_;
};

template <typename Context>
class LogicalNotOp {
 public:
  LogicalNotOp(const Context& /*context*/, OpBuilder& op) : x_(op.In("X")), out_(op.Out("Out")) {}

  void Run(const Context& context, const Frame& frame) const {
    const CastInput x(context, frame[x_], DataType::kBool);
    math::LogicalNotFunctor<Context>()(context, x.get(), frame[out_]);
  }

 private:
  Input x_;
  Output out_;
};

}  // namespace

void RegisterElementwiseOp(Registry& registry) {
  for (const Row& row : kRows) {
    registry.Add<ElementwiseOp>(row.type);
    if (row.has_gradient) registry.AddGradient<ElementwiseGradOp>(row.type, {.of = {"X", "Y"}});
  }
  registry.Add<LogicalNotOp>("logical_not");
}

}  // namespace scull::operators
