// The operators that only give X another shape. Out shares X's memory, and keeps its LoD if the
// first dimension stays. Each class here is the rule for one such shape.
#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/shape_input.h"
#include "paddle/fluid/operators/shape_rules.h"

namespace scull::operators {
namespace {

// A size of 0 copies x's at that position, and one size of -1 takes what is left.
class Reshape {
 public:
  explicit Reshape(OpBuilder& op) : shape_(op, "ShapeTensor", "Shape") {}

  Shape Of(const DeviceContext& context, const Frame& frame, const Tensor& x) const {
    const Shape wanted = shape_.Get(context, frame);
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

 private:
  ShapeInput shape_;
};

// Drops those of the listed axes that have size 1. An empty list means all axes.
class Squeeze {
 public:
  explicit Squeeze(OpBuilder& op) : axes_(op, "AxesTensorList", "AxesTensor", "axes") {}

  Shape Of(const DeviceContext& context, const Frame& frame, const Tensor& x) const {
    const Shape axes = axes_.Get(context, frame);
    AxisSet dropped;
    for (const int64_t axis : axes) dropped.set(AxisAmong(axis, std::max(x.rank(), 1)));
    if (axes.rank() == 0) dropped.set();
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (x.dim(axis) != 1) dropped.reset(axis);
    }
    return WithoutAxes(x.shape(), dropped);
  }

 private:
  ShapeInput axes_;
};

// Inserts axes of size 1, one after another.
class Unsqueeze {
 public:
  explicit Unsqueeze(OpBuilder& op) : axes_(op, "AxesTensorList", "AxesTensor", "axes") {}

  Shape Of(const DeviceContext& context, const Frame& frame, const Tensor& x) const {
    Shape shape = x.shape();
    for (const int64_t axis : axes_.Get(context, frame)) {
      shape = WithUnitAxis(shape, AxisAmong(axis, shape.rank() + 1));
    }
    return shape;
  }

 private:
  ShapeInput axes_;
};

// A matrix, whose rows are the axes before `axis`.
class Flatten {
 public:
  explicit Flatten(OpBuilder& op) : axis_(op.attributes().Get("axis", 1)) {}

  Shape Of(const DeviceContext& /*context*/, const Frame& /*frame*/, const Tensor& x) const {
    SCULL_ENFORCE(axis_ >= 0 && axis_ <= x.rank(), "cannot flatten {} at axis {}", x, axis_);
    return {x.shape().Product(0, axis_), x.shape().Product(axis_, x.rank())};
  }

 private:
  int axis_;
};

// Merges the axes from start_axis to stop_axis, both included. A scalar counts as [1].
class FlattenRange {
 public:
  explicit FlattenRange(OpBuilder& op)
      : start_(op.attributes().Get("start_axis", 1)), stop_(op.attributes().Get("stop_axis", 1)) {}

  Shape Of(const DeviceContext& /*context*/, const Frame& /*frame*/, const Tensor& x) const {
    const Shape shape = x.rank() > 0 ? x.shape() : Shape{1};
    const int first = AxisAmong(start_, shape.rank());
    const int end = AxisAmong(stop_, shape.rank()) + 1;
    SCULL_ENFORCE(first < end, "cannot flatten {} from axis {} to axis {}", x, start_, stop_);
    return shape.Slice(0, first)
        .Append({shape.Product(first, end)})
        .Append(shape.Slice(end, shape.rank()));
  }

 private:
  int start_;
  int stop_;
};

class Assign {
 public:
  explicit Assign(OpBuilder& /*op*/) {}

  static Shape Of(const DeviceContext& /*context*/, const Frame& /*frame*/, const Tensor& x) {
    return x.shape();
  }
};

template <typename Rule>
struct Alias {
  template <typename Context>
  class Op {
   public:
    Op(const Context& /*context*/, OpBuilder& op)
        : x_(op.In("X")), rule_(op), out_(op.Out("Out")) {}

    void Run(const Context& context, const Frame& frame) const {
      const Tensor& x = frame[x_];
      *frame[out_] = x.Reshape(rule_.Of(context, frame, x));
    }

   private:
    Input x_;
    Rule rule_;
    Output out_;
  };
};

template <typename Context>
class AliasGradOp {
 public:
  AliasGradOp(const Context& /*context*/, OpBuilder& op)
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

template <typename Rule>
void AddAlias(Registry& registry, std::initializer_list<const char*> types) {
  for (const char* type : types) {
    registry.Add<Alias<Rule>::template Op>(type);
    registry.AddGradient<AliasGradOp>(type);
  }
}

}  // namespace

void RegisterReshapeOp(Registry& registry) {
  AddAlias<Reshape>(registry, {"reshape", "reshape2"});
  AddAlias<Squeeze>(registry, {"squeeze", "squeeze2"});
  AddAlias<Unsqueeze>(registry, {"unsqueeze", "unsqueeze2"});
  AddAlias<Flatten>(registry, {"flatten", "flatten2"});
  AddAlias<FlattenRange>(registry, {"flatten_contiguous_range"});
  AddAlias<Assign>(registry, {"assign"});
}

}  // namespace scull::operators
