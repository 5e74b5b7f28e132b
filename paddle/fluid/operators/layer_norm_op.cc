#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/layer_norm.h"

namespace scull::operators {
namespace {

// What both directions read. skip_layernorm adds its input Y to X first, and calls its output Out.
struct Form {
  explicit Form(OpBuilder& op)
      : is_skip(op.type().starts_with("skip_")),
        out(is_skip ? "Out" : "Y"),
        // Paddle's skip_layernorm normalizes the last dimension, whatever its attribute says.
        options{.begin_axis = is_skip ? -1 : op.attributes().Get("begin_norm_axis", 1),
                .epsilon = op.attributes().Get("epsilon", 1e-5)},
        x(op.In("X")),
        residual{is_skip ? op.In("Y").id : kNoValue},
        scale(op.OptionalIn("Scale")),
        bias(op.OptionalIn("Bias")) {}

  math::LayerNormOperands Operands(const Frame& frame) const {
    return {frame[residual], frame[scale], frame[bias]};
  }

  bool is_skip;
  std::string out;  // the slot's name
  math::LayerNormOptions options;
  Input x;
  OptionalInput residual;
  OptionalInput scale;
  OptionalInput bias;
};

template <typename Context>
class LayerNormOp {
 public:
  LayerNormOp(const Context& /*context*/, OpBuilder& op)
      : form_(op),
        y_(op.Out(form_.out)),
        mean_(op.OptionalOut("Mean")),
        variance_(op.OptionalOut("Variance")) {}

  void Run(const Context& context, const Frame& frame) const {
    math::LayerNormFunctor<Context>(form_.options)(context, frame[form_.x], form_.Operands(frame),
                                                   frame[y_], frame[mean_], frame[variance_]);
  }

 private:
  Form form_;
  Output y_;
  OptionalOutput mean_;
  OptionalOutput variance_;
};

template <typename Context>
class LayerNormGradOp {
 public:
  LayerNormGradOp(const Context& /*context*/, OpBuilder& op)
      : form_(op),
        dy_(op.In(form_.out + "@GRAD")),
        dx_(op.OptionalOut("X@GRAD")),
        d_residual_(op.OptionalOut("Y@GRAD")),
        d_scale_(op.OptionalOut("Scale@GRAD")),
        d_bias_(op.OptionalOut("Bias@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    Tensor* const d_residual = frame[d_residual_];
    Tensor* const d_sum = frame[dx_] != nullptr ? frame[dx_] : d_residual;
    math::LayerNormGradFunctor<Context>(form_.options)(context, frame[form_.x],
                                                       form_.Operands(frame), frame[dy_],
                                                       {d_sum, frame[d_scale_], frame[d_bias_]});
    if (d_residual != nullptr && d_residual != d_sum) *d_residual = *d_sum;
  }

 private:
  Form form_;
  Input dy_;
  OptionalOutput dx_;
  OptionalOutput d_residual_;
  OptionalOutput d_scale_;
  OptionalOutput d_bias_;
};

}  // namespace

void RegisterLayerNormOp(Registry& registry) {
  registry.Add<LayerNormOp>("layer_norm");
  registry.AddGradient<LayerNormGradOp>("layer_norm",
                                        {.of = {"X", "Scale", "Bias"}, .from = {"Y"}});
  registry.Add<LayerNormOp>("skip_layernorm");
  registry.AddGradient<LayerNormGradOp>("skip_layernorm", {.of = {"X", "Y", "Scale", "Bias"}});
}

}  // namespace scull::operators
