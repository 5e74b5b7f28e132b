#include <optional>

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/lstm_compute.h"
#include "paddle/fluid/operators/math/lstm_unit.h"
#include "paddle/fluid/operators/recurrent_slots.h"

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
  if (!op.type().starts_with("lstmp")) return options;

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

// lstm takes a projected input, and lstmp also projects its state. fusion_lstm, which has other
// names for its slots, is an lstm that projects the input itself.
struct Form {
  explicit Form(const OpBuilder& op)
      : input(op.type().starts_with("fusion_lstm") ? "X" : "Input"),
        weight(op.type().starts_with("fusion_lstm") ? "WeightH" : "Weight"),
        hidden(op.type().starts_with("lstmp") ? "Projection" : "Hidden"),
        peepholes(op.attributes().Get("use_peepholes", true)),
        options(OptionsOf(op)) {}

  std::string input;  // the slots' names
  std::string weight;
  std::string hidden;
  bool peepholes;
  math::LstmOptions options;
};

math::LstmParameters ConstantParameters(OpBuilder& op, const Form& form) {
  return {.weight = OrNone(op.Constant(form.weight)),
          .bias = OrNone(op.Constant("Bias")),
          .input_weight = OrNone(op.Constant("WeightX")),
          .projection_weight = OrNone(op.Constant("ProjWeight")),
          .peepholes = form.peepholes,
          .weight_scales = ScalesOf(op, form.weight),
          .input_weight_scales = ScalesOf(op, "WeightX"),
          .projection_weight_scales = ScalesOf(op, "ProjWeight")};
}

// The weights, where they are read at run time.
struct PlainWeights {
  PlainWeights(OpBuilder& op, const Form& form)
      : weight(op.In(form.weight)),
        bias(op.OptionalIn("Bias")),
        input_weight(op.OptionalIn("WeightX")),
        projection_weight(op.OptionalIn("ProjWeight")) {}

  math::LstmParameters In(const Frame& frame, const Form& form) const {
    return {frame[weight], OrNone(frame[bias]), OrNone(frame[input_weight]),
            OrNone(frame[projection_weight]), form.peepholes};
  }

  Input weight;
  OptionalInput bias;
  OptionalInput input_weight;
  OptionalInput projection_weight;
};

template <typename Context>
class LstmOp {
 public:
  LstmOp(const Context& context, OpBuilder& op)
      : form_(op),
        input_(op.In(form_.input)),
        h0_(op.OptionalIn("H0")),
        c0_(op.OptionalIn("C0")),
        hidden_(op.Out(form_.hidden)),
        cell_(op.OptionalOut("Cell")),
        gates_(op.OptionalOut("SavedGates")) {
    if (op.AllConstant({form_.weight, "Bias", "WeightX", "ProjWeight"})) {
      packed_.emplace(context, ConstantParameters(op, form_));
    } else {
      plain_.emplace(op, form_);
    }
  }

  void Run(const Context& context, const Frame& frame) const {
    const auto run = [&](const auto& weights) {
      math::LstmFunctor<Context>(form_.options)(context, AsRows(frame[input_]), weights, frame[h0_],
                                                frame[c0_], frame[hidden_], frame[cell_],
                                                frame[gates_]);
    };
    if (packed_) return run(*packed_);
    run(plain_->In(frame, form_));
  }

 private:
  Form form_;
  Input input_;
  OptionalInput h0_;
  OptionalInput c0_;
  Output hidden_;
  OptionalOutput cell_;
  OptionalOutput gates_;
  std::optional<math::LstmWeights> packed_;
  std::optional<PlainWeights> plain_;
};

template <typename Context>
class LstmGradOp {
 public:
  LstmGradOp(const Context& /*context*/, OpBuilder& op)
      : form_(op),
        weights_(op, form_),
        d_input_(op, form_.input),
        h0_(op.OptionalIn("H0")),
        c0_(op.OptionalIn("C0")),
        hidden_(op.In(form_.hidden)),
        cell_(op.In("Cell")),
        gates_(op.In("SavedGates")),
        d_hidden_(op.In(form_.hidden + "@GRAD")),
        d_cell_(op.OptionalIn("Cell@GRAD")),
        d_weight_(op.OptionalOut(form_.weight + "@GRAD")),
        d_bias_(op.OptionalOut("Bias@GRAD")),
        d_projection_weight_(op.OptionalOut("ProjWeight@GRAD")),
        d_h0_(op.OptionalOut("H0@GRAD")),
        d_c0_(op.OptionalOut("C0@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    const math::LstmParameters parameters = weights_.In(frame, form_);
    FlatGradient d_bias(context, frame[d_bias_], &parameters.bias, {parameters.bias.numel()});
    d_input_.Run(context, frame, [&](Tensor* d_gates) {
      math::LstmGradFunctor<Context>(form_.options)(
          context, parameters, frame[h0_], frame[c0_], frame[hidden_], frame[cell_], frame[gates_],
          &frame[d_hidden_], frame[d_cell_],
          {d_gates, frame[d_weight_], d_bias.get(), frame[d_projection_weight_], frame[d_h0_],
           frame[d_c0_]});
    });
  }

 private:
  Form form_;
  PlainWeights weights_;
  InputGradient<Context> d_input_;
  OptionalInput h0_;
  OptionalInput c0_;
  Input hidden_;
  Input cell_;
  Input gates_;
  Input d_hidden_;
  OptionalInput d_cell_;
  OptionalOutput d_weight_;
  OptionalOutput d_bias_;
  OptionalOutput d_projection_weight_;
  OptionalOutput d_h0_;
  OptionalOutput d_c0_;
};

math::LstmUnitOptions UnitOptionsOf(const OpBuilder& op) {
  return {.step = {.order = math::LstmGateOrder::kIfog},
          .forget_bias = op.attributes().Get("forget_bias", 0.0)};
}

template <typename Context>
class LstmUnitOp {
 public:
  LstmUnitOp(const Context& /*context*/, OpBuilder& op)
      : unit_(UnitOptionsOf(op)),
        x_(op.In("X")),
        c0_(op.In("C_prev")),
        hidden_(op.Out("H")),
        cell_(op.Out("C")),
        gates_(op.OptionalOut("SavedGates")) {}

  void Run(const Context& context, const Frame& frame) const {
    unit_(context, frame[x_], frame[c0_], frame[hidden_], frame[cell_], frame[gates_]);
  }

 private:
  math::LstmUnitFunctor<Context> unit_;
  Input x_;
  Input c0_;
  Output hidden_;
  Output cell_;
  OptionalOutput gates_;
};

template <typename Context>
class LstmUnitGradOp {
 public:
  LstmUnitGradOp(const Context& /*context*/, OpBuilder& op)
      : gradient_(UnitOptionsOf(op)),
        c0_(op.In("C_prev")),
        cell_(op.In("C")),
        gates_(op.In("SavedGates")),
        d_hidden_(op.In("H@GRAD")),
        d_cell_(op.In("C@GRAD")),
        d_x_(op.OptionalOut("X@GRAD")),
        d_c0_(op.OptionalOut("C_prev@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    gradient_(context, frame[c0_], frame[cell_], frame[gates_], frame[d_hidden_], frame[d_cell_],
              frame[d_x_], frame[d_c0_]);
  }

 private:
  math::LstmUnitGradFunctor<Context> gradient_;
  Input c0_;
  Input cell_;
  Input gates_;
  Input d_hidden_;
  Input d_cell_;
  OptionalOutput d_x_;
  OptionalOutput d_c0_;
};

}  // namespace

void RegisterLstmOp(Registry& registry) {
  for (const std::string type : {"lstm", "lstmp", "fusion_lstm"}) {
    const std::string hidden = type == "lstmp" ? "Projection" : "Hidden";
    registry.Add<LstmOp>(type);
    registry.AddGradient<LstmGradOp>(type, {.of = {"Input", "X", "Weight", "WeightH", "WeightX",
                                                   "ProjWeight", "Bias", "H0", "C0"},
                                            .from = {hidden, "Cell"},
                                            .keeps = {hidden, "Cell", "SavedGates"}});
  }
  registry.Add<LstmUnitOp>("lstm_unit");
  registry.AddGradient<LstmUnitGradOp>(
      "lstm_unit", {.of = {"X", "C_prev"}, .from = {"H", "C"}, .keeps = {"C", "SavedGates"}});
}

}  // namespace scull::operators
