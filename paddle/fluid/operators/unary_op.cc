#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/activation_functions.h"
#include "paddle/fluid/operators/math/elementwise.h"

namespace scull::operators {
namespace {

// Each of these makes an operator of a functor, which it constructs from kArguments.
template <template <typename> typename Functor, auto... kArguments>
struct Unary {
  template <typename Context>
  class Op {
   public:
    Op(const Context& /*context*/, OpBuilder& op) : x_(op.In("X")), out_(op.Out("Out")) {}

    void Run(const Context& context, const Frame& frame) const {
      Functor<Context>{kArguments...}(context, frame[x_], frame[out_]);
    }

   private:
    Input x_;
    Output out_;
  };
};

// The forward value that a gradient is computed from.
enum class From { kInput, kOutput };

template <From kFrom, template <typename> typename Functor, auto... kArguments>
struct UnaryGrad {
  template <typename Context>
  class Op {
   public:
    Op(const Context& /*context*/, OpBuilder& op)
        : forward_(op.In(kFrom == From::kInput ? "X" : "Out")),
          dout_(op.In("Out@GRAD")),
          dx_(op.Out("X@GRAD")) {}

    void Run(const Context& context, const Frame& frame) const {
      Functor<Context>{kArguments...}(context, frame[forward_], frame[dout_], frame[dx_]);
    }

   private:
    Input forward_;
    Input dout_;
    Output dx_;
  };
};

template <math::Activation kActivation>
void AddActivation(Registry& registry, const char* type) {
  registry.Add<Unary<math::ActivationFunctor, kActivation>::template Op>(type);
  registry
      .AddGradient<UnaryGrad<From::kOutput, math::ActivationGradFunctor, kActivation>::template Op>(
          type, {.keeps = {"Out"}});
}

}  // namespace

void RegisterUnaryOp(Registry& registry) {
  AddActivation<math::Activation::kRelu>(registry, "relu");
  AddActivation<math::Activation::kSigmoid>(registry, "sigmoid");
  AddActivation<math::Activation::kTanh>(registry, "tanh");
  registry.Add<Unary<math::LogFunctor>::Op>("log");
  registry.AddGradient<UnaryGrad<From::kInput, math::LogGradFunctor>::Op>("log");
  registry.Add<Unary<math::LogicalNotFunctor>::Op>("logical_not");
}

}  // namespace scull::operators
