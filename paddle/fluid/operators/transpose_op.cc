#include <optional>

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/transpose.h"
#include "paddle/fluid/operators/shape_rules.h"

namespace scull::operators {
namespace {

Shape AxesOf(const OpBuilder& op) {
  return Shape(op.attributes().Get<std::vector<int64_t>>("axis"));
}

// The result's shape, if `axes` is a permutation that moves only axes of size 1.
std::optional<Shape> ShapeIfNoElementMoves(const Shape& axes, const Tensor& x) {
  Shape shape = axes;
  AxisSet seen;
  int last_long_axis = -1;
  for (int i = 0; i < axes.rank(); ++i) {
    const int axis = AxisAmong(axes[i], x.rank());
    seen.set(axis);
    shape[i] = x.dim(axis);
    if (shape[i] == 1) continue;
    if (axis < last_long_axis) return std::nullopt;
    last_long_axis = axis;
  }
  const bool permutes = axes.rank() == x.rank() && static_cast<int>(seen.count()) == x.rank();
  return permutes ? std::optional(shape) : std::nullopt;
}

template <typename Context>
class TransposeOp {
 public:
  TransposeOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")), out_(op.Out("Out")), axes_(AxesOf(op)) {}

  void Run(const Context& context, const Frame& frame) const {
    if (const std::optional<Shape> shape = ShapeIfNoElementMoves(axes_, frame[x_])) {
      *frame[out_] = frame[x_].Reshape(*shape);
    } else {
      math::TransposeFunctor<Context>({.axes = axes_})(context, frame[x_], frame[out_]);
    }
  }

 private:
  Input x_;
  Output out_;
  Shape axes_;
};

template <typename Context>
class TransposeGradOp {
 public:
  TransposeGradOp(const Context& /*context*/, OpBuilder& op)
      : dout_(op.In("Out@GRAD")), dx_(op.Out("X@GRAD")), axes_(AxesOf(op)) {}

  void Run(const Context& context, const Frame& frame) const {
    math::TransposeGradFunctor<Context>({.axes = axes_})(context, frame[dout_], frame[dx_]);
  }

 private:
  Input dout_;
  Output dx_;
  Shape axes_;
};

}  // namespace

void RegisterTransposeOp(Registry& registry) {
  for (const char* type : {"transpose", "transpose2"}) {
    registry.Add<TransposeOp>(type);
    registry.AddGradient<TransposeGradOp>(type);
  }
}

}  // namespace scull::operators
