#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/softmax.h"

namespace scull::operators {
namespace {

math::SoftmaxOptions ReadOptions(const OpBuilder& op) {
  return {.axis = op.attributes().Get("axis", -1), .log = op.type().starts_with("log_softmax")};
}

template <typename Context>
class SoftmaxOp {
 public:
  SoftmaxOp(const Context& /*context*/, OpBuilder& op)
      : softmax_(ReadOptions(op)), x_(op.In("X")), out_(op.Out("Out")) {}

  void Run(const Context& context, const Frame& frame) const {
    softmax_(context, frame[x_], frame[out_]);
  }

 private:
  math::SoftmaxFunctor<Context> softmax_;
  Input x_;
  Output out_;
};

template <typename Context>
class SoftmaxGradOp {
 public:
  SoftmaxGradOp(const Context& /*context*/, OpBuilder& op)
      : gradient_(ReadOptions(op)),
        out_(op.In("Out")),
        dout_(op.In("Out@GRAD")),
        dx_(op.Out("X@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    gradient_(context, frame[out_], frame[dout_], frame[dx_]);
  }

 private:
  math::SoftmaxGradFunctor<Context> gradient_;
  Input out_;
  Input dout_;
  Output dx_;
};

}  // namespace

void RegisterSoftmaxOp(Registry& registry) {
  for (const char* type : {"softmax", "log_softmax"}) {
    registry.Add<SoftmaxOp>(type);
    registry.AddGradient<SoftmaxGradOp>(type, {.keeps = {"Out"}});
  }
}

}  // namespace scull::operators
