#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/sequence_softmax.h"

namespace scull::operators {
namespace {

template <typename Context>
class SequenceSoftmaxOp {
 public:
  SequenceSoftmaxOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")), out_(op.Out("Out")) {}

  void Run(const Context& context, const Frame& frame) const {
    math::SequenceSoftmaxFunctor<Context>()(context, frame[x_], frame[out_]);
  }

 private:
  Input x_;
  Output out_;
};

template <typename Context>
class SequenceSoftmaxGradOp {
 public:
  SequenceSoftmaxGradOp(const Context& /*context*/, OpBuilder& op)
      : out_(op.In("Out")), dout_(op.In("Out@GRAD")), dx_(op.Out("X@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    math::SequenceSoftmaxGradFunctor<Context>()(context, frame[out_], frame[dout_], frame[dx_]);
  }

 private:
  Input out_;
  Input dout_;
  Output dx_;
};

}  // namespace

void RegisterSequenceSoftmaxOp(Registry& registry) {
  registry.Add<SequenceSoftmaxOp>("sequence_softmax");
  registry.AddGradient<SequenceSoftmaxGradOp>("sequence_softmax", {.keeps = {"Out"}});
}

}  // namespace scull::operators
