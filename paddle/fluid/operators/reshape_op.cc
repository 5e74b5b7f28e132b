#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/shape_input.h"

namespace scull::operators {
namespace {

// A size of 0 copies x's at that position, and one size of -1 takes what is left.
Shape Resolve(const Shape& wanted, const Tensor& x) {
  const auto require = [&](bool holds) {
    SCULL_ENFORCE(holds, "cannot reshape {} to {}", x, wanted);
  };
  Shape shape = wanted;
  int open_axis = -1;
  int64_t known = 1;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == -1 && open_axis < 0) {
      open_axis = axis;
      continue;
    }
    if (shape[axis] == 0 && axis < x.rank()) shape[axis] = x.dim(axis);
    require(shape[axis] >= 0 && !__builtin_mul_overflow(known, shape[axis], &known));
  }
  if (open_axis >= 0) {
    require(known > 0 && x.numel() % known == 0);
    shape[open_axis] = x.numel() / known;
  }
  return shape;
}

// Out shares X's memory, and keeps its LoD if the first dimension stays.
template <typename Context>
class ReshapeOp {
 public:
  ReshapeOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")), shape_(op, "ShapeTensor", "Shape"), out_(op.Out("Out")) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& x = frame[x_];
    *frame[out_] = x.Reshape(Resolve(shape_.Get(context, frame), x));
  }

 private:
  Input x_;
  ShapeInput shape_;
  Output out_;
};

template <typename Context>
class ReshapeGradOp {
 public:
  ReshapeGradOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")), dout_(op.In("Out@GRAD")), dx_(op.Out("X@GRAD")) {}

  void Run(const Context& /*context*/, const Frame& frame) const {
    const Tensor& x = frame[x_];
    *frame[dx_] = frame[dout_].Reshape(x.shape()).WithLod(x.lod());
  }

 private:
  Input x_;
  Input dout_;
  Output dx_;
};

}  // namespace

void RegisterReshapeOp(Registry& registry) {
  for (const char* type : {"reshape", "reshape2"}) {
    registry.Add<ReshapeOp>(type);
    registry.AddGradient<ReshapeGradOp>(type);
  }
}

}  // namespace scull::operators
