#include "paddle/fluid/framework/argument_check.h"
#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/layer_gradient_slots.h"
#include "paddle/fluid/operators/math/nce.h"
#include "paddle/fluid/operators/random_source.h"

namespace scull::operators {
namespace {

class NceSlots {
 public:
  explicit NceSlots(OpBuilder& op)
      : x_(op.In("Input")),
        labels_(op.In("Label")),
        weight_(op.In("Weight")),
        bias_(op.OptionalIn("Bias")),
        sample_weight_(op.OptionalIn("SampleWeight")),
        probabilities_(op.OptionalIn("CustomDistProbs")),
        aliases_(op.OptionalIn("CustomDistAlias")),
        keep_(op.OptionalIn("CustomDistAliasProbs")),
        classes_(op.attributes().Get<int64_t>("num_total_classes")),
        sampler_(op.attributes().Get("sampler", 0)) {
    SCULL_ENFORCE(classes_ > 0, "num_total_classes must be positive, got {}", classes_);
    SCULL_ENFORCE(sampler_ >= kUniform && sampler_ <= kCustom, "sampler must be 0, 1 or 2, got {}",
                  sampler_);
  }

  math::NceInputs inputs(const Frame& frame) const {
    return {frame[x_], frame[labels_], frame[weight_], frame[bias_], frame[sample_weight_]};
  }

  // As in Paddle, the log-uniform one never draws the last class.
  math::Sampler sampler(const DeviceContext& context, const Frame& frame) const {
    if (sampler_ == kUniform) return math::UniformSampler(classes_ - 1);
    if (sampler_ == kLogUniform) return math::LogUniformSampler(classes_ - 1);
    ArgumentCheck check(context, "nce");
    return math::CustomSampler(Table<float>(check, "CustomDistProbs", frame[probabilities_]),
                               Table<int32_t>(check, "CustomDistAlias", frame[aliases_]),
                               Table<float>(check, "CustomDistAliasProbs", frame[keep_]));
  }

 private:
  enum { kUniform, kLogUniform, kCustom };

  template <typename T>
  std::span<const T> Table(ArgumentCheck& check, const char* slot, const Tensor* table) const {
    SCULL_ENFORCE(table != nullptr, "the custom sampler needs the input {}", slot);
    check.Input(slot, table).Type(kDataTypeOf<T>).Numel(classes_);
    return table->values<T>();
  }

  Input x_;
  Input labels_;
  Input weight_;
  OptionalInput bias_;
  OptionalInput sample_weight_;
  OptionalInput probabilities_;
  OptionalInput aliases_;
  OptionalInput keep_;
  int64_t classes_;
  int sampler_;
};

template <typename Context>
class NceOp {
 public:
  NceOp(const Context& /*context*/, OpBuilder& op)
      : slots_(op),
        cost_(op.Out("Cost")),
        sigmoids_(op.OptionalOut("SampleLogits")),
        samples_(op.OptionalOut("SampleLabels")),
        negatives_(op.attributes().Get<int64_t>("num_neg_samples", 10)),
        fixed_negatives_(op.attributes().Get("custom_neg_classes", std::vector<int64_t>())),
        random_(op) {}

  void Run(const Context& context, const Frame& frame) const {
    const math::NceFunctor<Context> nce({negatives_, fixed_negatives_});
    nce(context, slots_.sampler(context, frame), random_.In(frame), slots_.inputs(frame),
        frame[cost_], frame[sigmoids_], frame[samples_]);
  }

 private:
  NceSlots slots_;
  Output cost_;
  OptionalOutput sigmoids_;
  OptionalOutput samples_;
  int64_t negatives_;
  std::vector<int64_t> fixed_negatives_;
  RandomSource random_;
};

template <typename Context>
class NceGradOp {
 public:
  NceGradOp(const Context& /*context*/, OpBuilder& op)
      : slots_(op),
        sigmoids_(op.In("SampleLogits")),
        samples_(op.In("SampleLabels")),
        dcost_(op.In("Cost@GRAD")),
        gradients_(op, "Input@GRAD", "Weight@GRAD") {}

  void Run(const Context& context, const Frame& frame) const {
    math::NceGradFunctor<Context>()(context, slots_.sampler(context, frame), slots_.inputs(frame),
                                    frame[sigmoids_], frame[samples_], frame[dcost_],
                                    gradients_.In(frame));
  }

 private:
  NceSlots slots_;
  Input sigmoids_;
  Input samples_;
  Input dcost_;
  LayerGradientSlots gradients_;
};

}  // namespace

void RegisterNceOp(Registry& registry) {
  registry.Add<NceOp>("nce");
  registry.AddGradient<NceGradOp>("nce", {.of = {"Input", "Weight", "Bias"},
                                          .from = {"Cost"},
                                          .keeps = {"SampleLogits", "SampleLabels"},
                                          .sparse = {"Weight"}});
}

}  // namespace scull::operators
