#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/linear_chain_crf.h"

namespace scull::operators {
namespace {

struct CrfSlots {
  explicit CrfSlots(OpBuilder& op)
      : emission(op.In("Emission")),
        transition(op.In("Transition")),
        label(op.In("Label")),
        length(op.OptionalIn("Length")) {}

  Input emission;
  Input transition;
  Input label;
  OptionalInput length;
};

// Despite its name, LogLikelihood is the loss: the negative log-likelihood.
template <typename Context>
class LinearChainCrfOp {
 public:
  LinearChainCrfOp(const Context& /*context*/, OpBuilder& op)
      : in_(op), loss_(op.Out("LogLikelihood")) {}

  void Run(const Context& context, const Frame& frame) const {
    math::LinearChainCrfFunctor<Context>()(context, frame[in_.emission], frame[in_.transition],
                                           frame[in_.label], frame[in_.length], frame[loss_]);
  }

 private:
  CrfSlots in_;
  Output loss_;
};

template <typename Context>
class LinearChainCrfGradOp {
 public:
  LinearChainCrfGradOp(const Context& /*context*/, OpBuilder& op)
      : in_(op),
        dloss_(op.In("LogLikelihood@GRAD")),
        demission_(op.OptionalOut("Emission@GRAD")),
        dtransition_(op.OptionalOut("Transition@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    math::LinearChainCrfGradFunctor<Context>()(context, frame[in_.emission], frame[in_.transition],
                                               frame[in_.label], frame[in_.length], frame[dloss_],
                                               frame[demission_], frame[dtransition_]);
  }

 private:
  CrfSlots in_;
  Input dloss_;
  OptionalOutput demission_;
  OptionalOutput dtransition_;
};

}  // namespace

void RegisterLinearChainCrfOp(Registry& registry) {
  registry.Add<LinearChainCrfOp>("linear_chain_crf");
  registry.AddGradient<LinearChainCrfGradOp>(
      "linear_chain_crf", {.of = {"Emission", "Transition"}, .from = {"LogLikelihood"}});
}

}  // namespace scull::operators
