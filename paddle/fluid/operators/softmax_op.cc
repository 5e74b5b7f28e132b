#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/softmax.h"

namespace scull::operators {
namespace {

template <typename Context>
class SoftmaxOp {
 public:
  SoftmaxOp(const Context& /*context*/, OpBuilder& op)
      : softmax_({.axis = op.attributes().Get("axis", -1), .log = op.type() == "log_softmax"}),
        x_(op.In("X")),
        out_(op.Out("Out")) {}

  void Run(const Context& context, const Frame& frame) const {
    softmax_(context, frame[x_], frame[out_]);
  }

 private:
  math::SoftmaxFunctor<Context> softmax_;
  Input x_;
  Output out_;
};

}  // namespace

void RegisterSoftmaxOp(Registry& registry) {
  registry.Add<SoftmaxOp>("softmax");
  registry.Add<SoftmaxOp>("log_softmax");
}

}  // namespace scull::operators
