#include <optional>

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/gru_compute.h"

namespace scull::operators {
namespace {

math::GruOptions OptionsOf(const Attributes& attributes, const std::string& prefix = "") {
  return {.reverse = attributes.Get(prefix + "is_reverse", false),
          .origin_mode = attributes.Get(prefix + "origin_mode", false),
          .gate = math::ParseActivation(
              attributes.Get<std::string>(prefix + "gate_activation", "sigmoid")),
          .candidate =
              math::ParseActivation(attributes.Get<std::string>(prefix + "activation", "tanh"))};
}

Tensor OrNone(const Tensor* tensor) { return tensor != nullptr ? *tensor : Tensor(); }

// The projection takes each row's dimensions together, as mul does.
Tensor AsRows(const Tensor& x) {
  return x.rank() > 2 ? x.Reshape({x.dim(0), x.shape().Product(1, x.rank())}) : x;
}

// gru takes a projected input. fusion_gru, which has other names for its slots, projects it too.
template <typename Context>
class GruOp {
 public:
  GruOp(const Context& context, OpBuilder& op)
      : gru_(OptionsOf(op.attributes())), h0_(op.OptionalIn("H0")), hidden_(op.Out("Hidden")) {
    const bool projects = op.type() == "fusion_gru";
    const char* const weight = projects ? "WeightH" : "Weight";
    input_ = op.In(projects ? "X" : "Input");
    if (op.AllConstant({weight, "Bias", "WeightX"})) {
      packed_.emplace(context,
                      math::GruParameters{OrNone(op.Constant(weight)), OrNone(op.Constant("Bias")),
                                          OrNone(op.Constant("WeightX"))});
    } else {
      weight_ = op.In(weight);
      bias_ = op.OptionalIn("Bias");
      input_weight_ = op.OptionalIn("WeightX");
    }
  }

  void Run(const Context& context, const Frame& frame) const {
    const Tensor input = AsRows(frame[input_]);
    if (packed_) return gru_(context, input, *packed_, frame[h0_], frame[hidden_]);
    const math::GruParameters parameters = {frame[weight_], OrNone(frame[bias_]),
                                            OrNone(frame[input_weight_])};
    gru_(context, input, parameters, frame[h0_], frame[hidden_]);
  }

 private:
  math::GruFunctor<Context> gru_;
  OptionalInput h0_;
  Output hidden_;
  Input input_ = {kNoValue};
  Input weight_ = {kNoValue};
  OptionalInput bias_;
  OptionalInput input_weight_;
  std::optional<math::GruWeights> packed_;
};

// What the fuse_bidirectional_gru pass makes of two fusion_gru and their concat. Their weights and
// attributes have "first." and "second." before their names.
template <typename Context>
class BidirectionalGruOp {
 public:
  BidirectionalGruOp(const Context& context, OpBuilder& op)
      : gru_(OptionsOf(op.attributes(), "first."), OptionsOf(op.attributes(), "second.")),
        first_(context, ParametersOf(op, "first.")),
        second_(context, ParametersOf(op, "second.")),
        x_(op.In("X")),
        hidden_(op.Out("Hidden")) {}

  void Run(const Context& context, const Frame& frame) const {
    gru_(context, AsRows(frame[x_]), first_, second_, frame[hidden_]);
  }

 private:
  static math::GruParameters ParametersOf(OpBuilder& op, const std::string& prefix) {
    return {OrNone(op.Constant(prefix + "WeightH")), OrNone(op.Constant(prefix + "Bias")),
            OrNone(op.Constant(prefix + "WeightX"))};
  }

  math::BidirectionalGruFunctor<Context> gru_;
  math::GruWeights first_;
  math::GruWeights second_;
  Input x_;
  Output hidden_;
};

}  // namespace

void RegisterGruOp(Registry& registry) {
  registry.Add<GruOp>("gru");
  registry.Add<GruOp>("fusion_gru");
  registry.Add<BidirectionalGruOp>("bidirectional_gru");
}

}  // namespace scull::operators
