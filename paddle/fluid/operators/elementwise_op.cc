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

template <typename Context, template <typename> typename Functor>
class ElementwiseOp {
 public:
  ElementwiseOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")),
        y_(op.In("Y")),
        out_(op.Out("Out")),
        axis_(op.attributes().Get<int>("axis", -1)) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& x = frame[x_];
    const Tensor& y = frame[y_];
    if (axis_ == -1 || x.rank() == y.rank()) {
      functor_(context, x, y, frame[out_]);
    } else if (x.rank() > y.rank()) {
      functor_(context, x, AlignAt(axis_, x.rank(), y), frame[out_]);
    } else {
      functor_(context, AlignAt(axis_, y.rank(), x), y, frame[out_]);
    }
  }

 private:
  Input x_;
  Input y_;
  Output out_;
  int axis_;
  Functor<Context> functor_;
};

template <typename Context>
using AddOp = ElementwiseOp<Context, math::AddFunctor>;

}  // namespace

void RegisterElementwiseOp(Registry& registry) { registry.Add<AddOp>("elementwise_add"); }

}  // namespace scull::operators
