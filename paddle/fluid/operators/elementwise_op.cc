#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/elementwise.h"

namespace scull::operators {
namespace {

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

// Each of these makes an operator of a functor.
template <template <typename> typename Functor>
struct Binary {
  template <typename Context>
  class Op {
   public:
    Op(const Context& /*context*/, OpBuilder& op) : operands_(op), out_(op.Out("Out")) {}

    void Run(const Context& context, const Frame& frame) const {
      operands_.Aligned(frame, [&](const Tensor& x, const Tensor& y) {
        Functor<Context>()(context, x, y, frame[out_]);
      });
    }

   private:
    Operands operands_;
    Output out_;
  };
};

template <template <typename> typename Functor>
struct BinaryGrad {
  template <typename Context>
  class Op {
   public:
    Op(const Context& /*context*/, OpBuilder& op)
        : operands_(op),
          dout_(op.In("Out@GRAD")),
          dx_(op.OptionalOut("X@GRAD")),
          dy_(op.OptionalOut("Y@GRAD")) {}

    void Run(const Context& context, const Frame& frame) const {
      Tensor* const dx = frame[dx_];
      Tensor* const dy = frame[dy_];
      operands_.Aligned(frame, [&](const Tensor& x, const Tensor& y) {
        Functor<Context>()(context, x, y, frame[dout_], dx, dy);
      });
      if (dx != nullptr) *dx = dx->Reshape(operands_.x(frame).shape());
      if (dy != nullptr) *dy = dy->Reshape(operands_.y(frame).shape());
    }

   private:
    Operands operands_;
    Input dout_;
    OptionalOutput dx_;
    OptionalOutput dy_;
  };
};

}  // namespace

void RegisterElementwiseOp(Registry& registry) {
  registry.Add<Binary<math::AddFunctor>::Op>("elementwise_add");
  registry.AddGradient<BinaryGrad<math::AddGradFunctor>::Op>("elementwise_add", {.of = {"X", "Y"}});
  registry.Add<Binary<math::LessThanFunctor>::Op>("less_than");
  registry.Add<Binary<math::LogicalAndFunctor>::Op>("logical_and");
}

}  // namespace scull::operators
