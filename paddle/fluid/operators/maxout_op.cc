#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/maxouting.h"

namespace scull::operators {
namespace {

math::MaxOutOptions ReadOptions(const OpBuilder& op) {
  const int axis = op.attributes().Get("axis", 1);
  SCULL_ENFORCE(axis == 1 || axis == 3 || axis == -1,
                "the attribute axis must be 1, 3 or -1, got {}", axis);
  return {op.attributes().Get<int64_t>("groups"),
          axis == 1 ? math::ImageLayout::kNchw : math::ImageLayout::kNhwc};
}

template <typename Context>
class MaxOutOp {
 public:
  MaxOutOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")), out_(op.Out("Out")), maxout_(ReadOptions(op)) {}

  void Run(const Context& context, const Frame& frame) const {
    SCULL_ENFORCE(frame[x_].rank() == 4, "X must have rank 4, got {}", frame[x_]);
    maxout_(context, frame[x_], frame[out_]);
  }

 private:
  Input x_;
  Output out_;
  math::MaxOutFunctor<Context> maxout_;
};

template <typename Context>
class MaxOutGradOp {
 public:
  MaxOutGradOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")),
        dout_(op.In("Out@GRAD")),
        dx_(op.Out("X@GRAD")),
        maxout_grad_(ReadOptions(op)) {}

  void Run(const Context& context, const Frame& frame) const {
    maxout_grad_(context, frame[x_], frame[dout_], frame[dx_]);
  }

 private:
  Input x_;
  Input dout_;
  Output dx_;
  math::MaxOutGradFunctor<Context> maxout_grad_;
};

}  // namespace

void RegisterMaxoutOp(Registry& registry) {
  registry.Add<MaxOutOp>("maxout");
  registry.AddGradient<MaxOutGradOp>("maxout");
}

}  // namespace scull::operators
