#include <numeric>
#include <optional>

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/gru_compute.h"
#include "paddle/fluid/operators/recurrent_slots.h"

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

// gru_unit gives its activations by number, and does not clamp its sigmoid.
math::GruOptions UnitOptionsOf(const Attributes& attributes) {
  const auto activation = [&](const char* name, int fallback) {
    constexpr math::Activation kByNumber[] = {math::Activation::kIdentity,
                                              math::Activation::kSigmoid, math::Activation::kTanh,
                                              math::Activation::kRelu};
    const int number = attributes.Get(name, fallback);
    SCULL_ENFORCE(number >= 0 && number < 4, "{} must be from 0 to 3, got {}", name, number);
    return kByNumber[number];
  };
  return {.origin_mode = attributes.Get("origin_mode", false),
          .gate = activation("gate_activation", 1),
          .candidate = activation("activation", 2)};
}

math::GruParameters ConstantParameters(OpBuilder& op, const std::string& weight,
                                       const std::string& prefix = "") {
  return {.weight = OrNone(op.Constant(prefix + weight)),
          .bias = OrNone(op.Constant(prefix + "Bias")),
          .input_weight = OrNone(op.Constant(prefix + "WeightX")),
          .weight_scales = ScalesOf(op, prefix + weight),
          .input_weight_scales = ScalesOf(op, prefix + "WeightX")};
}

// Three operators are one GRU under different names. gru takes a projected input, and fusion_gru
// projects it too. gru_unit makes one step, as if each row were a sequence.
struct Form {
  explicit Form(const OpBuilder& op)
      : is_unit(op.type().starts_with("gru_unit")),
        projects(op.type().starts_with("fusion_gru")),
        input(projects ? "X" : "Input"),
        weight(projects ? "WeightH" : "Weight"),
        h0(is_unit ? "HiddenPrev" : "H0"),
        gates(is_unit ? "Gate" : "SavedGates"),
        options(is_unit ? UnitOptionsOf(op.attributes()) : OptionsOf(op.attributes())) {}

  Tensor Sequences(const DeviceContext& context, const Tensor& rows) const {
    if (!is_unit || rows.rank() != 2) return AsRows(rows);
    Scratch scratch(context);
    const std::span<int64_t> offsets = scratch.TakeHost<int64_t>(rows.dim(0) + 1);
    std::iota(offsets.begin(), offsets.end(), int64_t{0});
    return rows.WithLod(Lod(offsets, context.host_cache()));
  }

  bool is_unit;
  bool projects;
  std::string input;  // the slots' names
  std::string weight;
  std::string h0;
  std::string gates;
  math::GruOptions options;
};

template <typename Context>
class GruOp {
 public:
  GruOp(const Context& context, OpBuilder& op)
      : form_(op),
        input_(op.In(form_.input)),
        h0_(op.OptionalIn(form_.h0)),
        hidden_(op.Out("Hidden")),
        gates_(op.OptionalOut(form_.gates)) {
    if (op.AllConstant({form_.weight, "Bias", "WeightX"})) {
      packed_.emplace(context, ConstantParameters(op, form_.weight));
    } else {
      weight_ = op.In(form_.weight);
      bias_ = op.OptionalIn("Bias");
      input_weight_ = op.OptionalIn("WeightX");
    }
  }

  void Run(const Context& context, const Frame& frame) const {
    const math::GruFunctor<Context> gru(form_.options);
    const Tensor input = form_.Sequences(context, frame[input_]);
    if (packed_) {
      gru(context, input, *packed_, frame[h0_], frame[hidden_], frame[gates_]);
    } else {
      const math::GruParameters parameters = {frame[weight_], OrNone(frame[bias_]),
                                              OrNone(frame[input_weight_])};
      gru(context, input, parameters, frame[h0_], frame[hidden_], frame[gates_]);
    }
    for (Tensor* output : {frame[hidden_], frame[gates_]}) {
      if (form_.is_unit && output != nullptr) output->set_lod({});
    }
  }

 private:
  Form form_;
  Input input_;
  OptionalInput h0_;
  Output hidden_;
  OptionalOutput gates_;
  Input weight_;
  OptionalInput bias_;
  OptionalInput input_weight_;
  std::optional<math::GruWeights> packed_;
};

template <typename Context>
class GruGradOp {
 public:
  GruGradOp(const Context& /*context*/, OpBuilder& op)
      : form_(op),
        d_input_(op, form_.input),
        weight_(op.In(form_.weight)),
        bias_(op.OptionalIn("Bias")),
        h0_(op.OptionalIn(form_.h0)),
        hidden_(op.In("Hidden")),
        gates_(op.In(form_.gates)),
        d_hidden_(op.In("Hidden@GRAD")),
        d_weight_(op.OptionalOut(form_.weight + "@GRAD")),
        d_bias_(op.OptionalOut("Bias@GRAD")),
        d_h0_(op.OptionalOut(form_.h0 + "@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    FlatGradient d_bias(context, frame[d_bias_], frame[bias_], {frame[gates_].columns()});
    d_input_.Run(context, frame, [&](Tensor* d_gates) {
      math::GruGradFunctor<Context>(form_.options)(
          context, frame[weight_], frame[h0_], form_.Sequences(context, frame[hidden_]),
          frame[gates_], frame[d_hidden_], {d_gates, frame[d_weight_], d_bias.get(), frame[d_h0_]});
    });
  }

 private:
  Form form_;
  InputGradient<Context> d_input_;
  Input weight_;
  OptionalInput bias_;
  OptionalInput h0_;
  Input hidden_;
  Input gates_;
  Input d_hidden_;
  OptionalOutput d_weight_;
  OptionalOutput d_bias_;
  OptionalOutput d_h0_;
};

// What the fuse_bidirectional_gru pass makes of two fusion_gru and their concat. Their weights and
// attributes have "first." and "second." before their names.
template <typename Context>
class BidirectionalGruOp {
 public:
  BidirectionalGruOp(const Context& context, OpBuilder& op)
      : gru_(OptionsOf(op.attributes(), "first."), OptionsOf(op.attributes(), "second.")),
        first_(context, ConstantParameters(op, "WeightH", "first.")),
        second_(context, ConstantParameters(op, "WeightH", "second.")),
        x_(op.In("X")),
        hidden_(op.Out("Hidden")) {}

  void Run(const Context& context, const Frame& frame) const {
    gru_(context, AsRows(frame[x_]), first_, second_, frame[hidden_]);
  }

 private:
  math::BidirectionalGruFunctor<Context> gru_;
  math::GruWeights first_;
  math::GruWeights second_;
  Input x_;
  Output hidden_;
};

}  // namespace

void RegisterGruOp(Registry& registry) {
  registry.Add<GruOp>("gru");
  registry.AddGradient<GruGradOp>(
      "gru", {{"Input", "Weight", "Bias", "H0"}, {"Hidden"}, {"Hidden", "SavedGates"}});
  registry.Add<GruOp>("fusion_gru");
  registry.AddGradient<GruGradOp>(
      "fusion_gru",
      {{"X", "WeightX", "WeightH", "Bias", "H0"}, {"Hidden"}, {"Hidden", "SavedGates"}});
  registry.Add<GruOp>("gru_unit");
  registry.AddGradient<GruGradOp>(
      "gru_unit", {{"Input", "Weight", "Bias", "HiddenPrev"}, {"Hidden"}, {"Hidden", "Gate"}});
  registry.Add<BidirectionalGruOp>("bidirectional_gru");
}

}  // namespace scull::operators
