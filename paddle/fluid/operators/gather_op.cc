#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/axis_input.h"
#include "paddle/fluid/operators/math/gather.h"

namespace scull::operators {
namespace {

// A column of indices counts as a vector.
Tensor AsList(const Tensor& index) {
  if (index.rank() < 2) return index;
  SCULL_ENFORCE(index.rank() == 2 && index.dim(1) == 1,
                "Index must be a scalar, [N] or [N, 1], got {}", index);
  return index.Reshape({index.dim(0)});
}

template <typename Context>
class GatherOp {
 public:
  GatherOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")), index_(op.In("Index")), axis_(op, "Axis"), out_(op.Out("Out")) {}

  void Run(const Context& context, const Frame& frame) const {
    const math::GatherFunctor<Context> gather({.axis = axis_.Get(context, frame)});
    gather(context, frame[x_], AsList(frame[index_]), frame[out_]);
  }

 private:
  Input x_;
  Input index_;
  AxisInput axis_;
  Output out_;
};

template <typename Context>
class GatherGradOp {
 public:
  GatherGradOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")),
        index_(op.In("Index")),
        axis_(op, "Axis"),
        dout_(op.In("Out@GRAD")),
        dx_(op.Out("X@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    const math::GatherGradFunctor<Context> gradient({.axis = axis_.Get(context, frame)});
    gradient(context, frame[x_], AsList(frame[index_]), frame[dout_], frame[dx_]);
  }

 private:
  Input x_;
  Input index_;
  AxisInput axis_;
  Input dout_;
  Output dx_;
};

}  // namespace

void RegisterGatherOp(Registry& registry) {
  registry.Add<GatherOp>("gather");
  registry.AddGradient<GatherGradOp>("gather");
}

}  // namespace scull::operators
