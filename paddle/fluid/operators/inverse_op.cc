#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/matrix_inverse.h"

namespace scull::operators {
namespace {

template <typename Context>
class InverseOp {
 public:
  InverseOp(const Context& /*context*/, OpBuilder& op) : x_(op.In("Input")), y_(op.Out("Output")) {}

  void Run(const Context& context, const Frame& frame) const {
    math::MatrixInverseFunctor<Context>()(context, frame[x_], frame[y_]);
  }

 private:
  Input x_;
  Output y_;
};

template <typename Context>
class InverseGradOp {
 public:
  InverseGradOp(const Context& /*context*/, OpBuilder& op)
      : y_(op.In("Output")), dy_(op.In("Output@GRAD")), dx_(op.Out("Input@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    math::MatrixInverseGradFunctor<Context>()(context, frame[y_], frame[dy_], frame[dx_]);
  }

 private:
  Input y_;
  Input dy_;
  Output dx_;
};

}  // namespace

void RegisterInverseOp(Registry& registry) {
  registry.Add<InverseOp>("inverse");
  registry.AddGradient<InverseGradOp>("inverse",
                                      {.of = {"Input"}, .from = {"Output"}, .keeps = {"Output"}});
}

}  // namespace scull::operators
