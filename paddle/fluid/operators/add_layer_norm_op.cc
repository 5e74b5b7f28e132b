// add_layer_norm, which only a pass makes: layer_norm of X + Residual, with layer_norm's slots and
// attributes. Unlike in skip_layernorm, the two broadcast, and a row may span several axes.
#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/elementwise.h"
#include "paddle/fluid/operators/math/layer_norm.h"

namespace scull::operators {
namespace {

template <typename Context>
class AddLayerNormOp {
 public:
  AddLayerNormOp(const Context& /*context*/, OpBuilder& op)
      : norm_({.begin_axis = op.attributes().Get("begin_norm_axis", 1),
               .epsilon = op.attributes().Get("epsilon", 1e-5)}),
        x_(op.In("X")),
        residual_(op.In("Residual")),
        scale_(op.OptionalIn("Scale")),
        bias_(op.OptionalIn("Bias")),
        y_(op.Out("Y")),
        mean_(op.OptionalOut("Mean")),
        variance_(op.OptionalOut("Variance")) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor* x = &frame[x_];
    const Tensor* residual = &frame[residual_];
    Tensor* const y = frame[y_];
    if (x->shape() != residual->shape() || !x->contiguous() || !residual->contiguous()) {
      math::AddFunctor<Context>()(context, *x, *residual, y);
      x = y;
      residual = nullptr;
    }
    norm_(context, *x, {residual, frame[scale_], frame[bias_]}, y, frame[mean_], frame[variance_]);
  }

 private:
  math::LayerNormFunctor<Context> norm_;
  Input x_;
  Input residual_;
  OptionalInput scale_;
  OptionalInput bias_;
  Output y_;
  OptionalOutput mean_;
  OptionalOutput variance_;
};

}  // namespace

void RegisterAddLayerNormOp(Registry& registry) { registry.Add<AddLayerNormOp>("add_layer_norm"); }

}  // namespace scull::operators
