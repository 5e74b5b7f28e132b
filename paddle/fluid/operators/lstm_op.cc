#include <optional>

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/lstm_compute.h"

namespace scull::operators {
namespace {

using math::Activation;

math::LstmOptions OptionsOf(const OpBuilder& op) {
  const Attributes& attributes = op.attributes();
  const auto activation = [&](const char* name, const char* fallback) {
    return math::ParseActivation(attributes.Get<std::string>(name, fallback));
  };
  math::LstmOptions options = {.reverse = attributes.Get("is_reverse", false),
                               .gate = activation("gate_activation", "sigmoid"),
                               .candidate = activation("candidate_activation", "tanh"),
                               .cell = activation("cell_activation", "tanh")};
  if (op.type() != "lstmp") return options;

  options.cell_clip = attributes.Get("cell_clip", 0.0);
  options.projection_clip = attributes.Get("proj_clip", 0.0);
  // Models were trained with this quirk: proj_activation only says whether there is one. The
  // function is the cell's, without the sigmoid's clamp.
  if (activation("proj_activation", "tanh") != Activation::kIdentity) {
    options.projection =
        options.cell == Activation::kClampedSigmoid ? Activation::kSigmoid : options.cell;
  }
  return options;
}

Tensor OrNone(const Tensor* tensor) { return tensor != nullptr ? *tensor : Tensor(); }

// lstm takes a projected input, and lstmp also projects its state. fusion_lstm, which has other
// names for its slots, is an lstm that projects the input itself.
template <typename Context>
class LstmOp {
 public:
  LstmOp(const Context& context, OpBuilder& op)
      : lstm_(OptionsOf(op)),
        peepholes_(op.attributes().Get("use_peepholes", true)),
        input_(op.In(op.type() == "fusion_lstm" ? "X" : "Input")),
        h0_(op.OptionalIn("H0")),
        c0_(op.OptionalIn("C0")),
        hidden_(op.Out(op.type() == "lstmp" ? "Projection" : "Hidden")),
        cell_(op.OptionalOut("Cell")) {
    const char* const weight = op.type() == "fusion_lstm" ? "WeightH" : "Weight";
    if (op.AllConstant({weight, "Bias", "WeightX", "ProjWeight"})) {
      packed_.emplace(context,
                      math::LstmParameters{OrNone(op.Constant(weight)), OrNone(op.Constant("Bias")),
                                           OrNone(op.Constant("WeightX")),
                                           OrNone(op.Constant("ProjWeight")), peepholes_});
    } else {
      weight_ = op.In(weight);
      bias_ = op.OptionalIn("Bias");
      input_weight_ = op.OptionalIn("WeightX");
      projection_weight_ = op.OptionalIn("ProjWeight");
    }
  }

  void Run(const Context& context, const Frame& frame) const {
    const auto run = [&](const auto& weights) {
      lstm_(context, frame[input_], weights, frame[h0_], frame[c0_], frame[hidden_], frame[cell_]);
    };
    if (packed_) return run(*packed_);
    run(math::LstmParameters{frame[weight_], OrNone(frame[bias_]), OrNone(frame[input_weight_]),
                             OrNone(frame[projection_weight_]), peepholes_});
  }

 private:
  math::LstmFunctor<Context> lstm_;
  bool peepholes_;
  Input input_;
  OptionalInput h0_;
  OptionalInput c0_;
  Output hidden_;
  OptionalOutput cell_;
  Input weight_ = {kNoValue};
  OptionalInput bias_;
  OptionalInput input_weight_;
  OptionalInput projection_weight_;
  std::optional<math::LstmWeights> packed_;
};

}  // namespace

void RegisterLstmOp(Registry& registry) {
  registry.Add<LstmOp>("lstm");
  registry.Add<LstmOp>("lstmp");
  registry.Add<LstmOp>("fusion_lstm");
}

}  // namespace scull::operators
