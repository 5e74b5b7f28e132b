#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/sample_logits.h"
#include "paddle/fluid/operators/math/sample_prob.h"
#include "paddle/fluid/operators/random_source.h"

namespace scull::operators {
namespace {

template <typename Context>
class SampleLogitsOp {
 public:
  SampleLogitsOp(const Context& /*context*/, OpBuilder& op)
      : logits_(op.In("Logits")),
        labels_(op.In("Labels")),
        given_samples_(op.OptionalIn("CustomizedSamples")),
        given_probabilities_(op.OptionalIn("CustomizedProbabilities")),
        out_(op.Out("SampledLogits")),
        label_columns_(op.OptionalOut("SampledLabels")),
        samples_(op.OptionalOut("Samples")),
        probabilities_(op.OptionalOut("Probabilities")),
        count_(op.attributes().Get<int64_t>("num_samples")),
        customized_(op.attributes().Get("use_customized_samples", false)),
        remove_hits_(op.attributes().Get("remove_accidental_hits", true)),
        random_(op) {
    SCULL_ENFORCE(
        !customized_ || (given_samples_.id != kNoValue && given_probabilities_.id != kNoValue),
        "use_customized_samples needs CustomizedSamples and CustomizedProbabilities");
  }

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& logits = frame[logits_];
    const Tensor& labels = frame[labels_];
    SCULL_ENFORCE(logits.rank() == 2 && labels.rank() == 2 && labels.dim(0) == logits.dim(0),
                  "Logits and Labels must be matrices of one height, got {} and {}", logits,
                  labels);
    Scratch scratch(context);
    Tensor unread_samples(scratch.allocator());
    Tensor unread_probabilities(scratch.allocator());
    Tensor* const samples = Or(frame[samples_], &unread_samples);
    Tensor* const probabilities = Or(frame[probabilities_], &unread_probabilities);
    if (customized_) {
      *samples = *frame[given_samples_];
      *probabilities = *frame[given_probabilities_];
      SCULL_ENFORCE(samples->columns() - labels.dim(1) == count_,
                    "CustomizedSamples must hold {} labels and {} samples in each row, got {}",
                    labels.dim(1), count_, *samples);
    } else {
      const math::SampleWithProbFunctor<Context> draw({count_, logits.dtype()});
      draw(context, math::LogUniformSampler(logits.dim(1)), random_.In(frame), labels, samples,
           probabilities);
    }
    const math::SampleLogitsFunctor<Context> gather({labels.dim(1), remove_hits_});
    gather(context, logits, *samples, *probabilities, frame[out_], frame[label_columns_]);
  }

 private:
  static Tensor* Or(Tensor* output, Tensor* spare) { return output != nullptr ? output : spare; }

  Input logits_;
  Input labels_;
  OptionalInput given_samples_;
  OptionalInput given_probabilities_;
  Output out_;
  OptionalOutput label_columns_;
  OptionalOutput samples_;
  OptionalOutput probabilities_;
  int64_t count_;
  bool customized_;
  bool remove_hits_;
  RandomSource random_;
};

template <typename Context>
class SampleLogitsGradOp {
 public:
  SampleLogitsGradOp(const Context& /*context*/, OpBuilder& op)
      : logits_(op.In("Logits")),
        samples_(op.In("Samples")),
        dout_(op.In("SampledLogits@GRAD")),
        dlogits_(op.Out("Logits@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    math::SampleLogitsGradFunctor<Context>()(context, frame[logits_], frame[samples_], frame[dout_],
                                             frame[dlogits_]);
  }

 private:
  Input logits_;
  Input samples_;
  Input dout_;
  Output dlogits_;
};

}  // namespace

void RegisterSampleLogitsOp(Registry& registry) {
  registry.Add<SampleLogitsOp>("sample_logits");
  registry.AddGradient<SampleLogitsGradOp>(
      "sample_logits", {.of = {"Logits"}, .from = {"SampledLogits"}, .keeps = {"Samples"}});
}

}  // namespace scull::operators
