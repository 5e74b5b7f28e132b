#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/cos_sim_functor.h"

namespace scull::operators {
namespace {

template <typename Context>
class CosSimOp {
 public:
  CosSimOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")),
        y_(op.In("Y")),
        out_(op.Out("Out")),
        x_norm_(op.OptionalOut("XNorm")),
        y_norm_(op.OptionalOut("YNorm")) {}

  void Run(const Context& context, const Frame& frame) const {
    math::CosSimFunctor<Context>()(context, frame[x_], frame[y_], frame[out_], frame[x_norm_],
                                   frame[y_norm_]);
  }

 private:
  Input x_;
  Input y_;
  Output out_;
  OptionalOutput x_norm_;
  OptionalOutput y_norm_;
};

template <typename Context>
class CosSimGradOp {
 public:
  CosSimGradOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")),
        y_(op.In("Y")),
        dout_(op.In("Out@GRAD")),
        dx_(op.OptionalOut("X@GRAD")),
        dy_(op.OptionalOut("Y@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    math::CosSimGradFunctor<Context>()(context, frame[x_], frame[y_], frame[dout_], frame[dx_],
                                       frame[dy_]);
  }

 private:
  Input x_;
  Input y_;
  Input dout_;
  OptionalOutput dx_;
  OptionalOutput dy_;
};

}  // namespace

void RegisterCosSimOp(Registry& registry) {
  registry.Add<CosSimOp>("cos_sim");
  registry.AddGradient<CosSimGradOp>("cos_sim", {.of = {"X", "Y"}});
}

}  // namespace scull::operators
