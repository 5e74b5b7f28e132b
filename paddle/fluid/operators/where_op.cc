#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/where.h"

namespace scull::operators {
namespace {

template <typename Context>
class WhereOp {
 public:
  WhereOp(const Context& /*context*/, OpBuilder& op)
      : condition_(op.In("Condition")), x_(op.In("X")), y_(op.In("Y")), out_(op.Out("Out")) {}

  void Run(const Context& context, const Frame& frame) const {
    math::WhereFunctor<Context>()(context, frame[condition_], frame[x_], frame[y_], frame[out_]);
  }

 private:
  Input condition_;
  Input x_;
  Input y_;
  Output out_;
};

template <typename Context>
class WhereGradOp {
 public:
  WhereGradOp(const Context& /*context*/, OpBuilder& op)
      : condition_(op.In("Condition")),
        x_(op.In("X")),
        y_(op.In("Y")),
        dout_(op.In("Out@GRAD")),
        dx_(op.OptionalOut("X@GRAD")),
        dy_(op.OptionalOut("Y@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    math::WhereGradFunctor<Context>()(context, frame[condition_], frame[x_], frame[y_],
                                      frame[dout_], frame[dx_], frame[dy_]);
  }

 private:
  Input condition_;
  Input x_;
  Input y_;
  Input dout_;
  OptionalOutput dx_;
  OptionalOutput dy_;
};

}  // namespace

void RegisterWhereOp(Registry& registry) {
  registry.Add<WhereOp>("where");
  registry.AddGradient<WhereGradOp>("where", {.of = {"X", "Y"}});
}

}  // namespace scull::operators
