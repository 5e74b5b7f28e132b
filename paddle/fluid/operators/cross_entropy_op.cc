#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/cross_entropy.h"
#include "paddle/fluid/operators/math/softmax.h"

namespace scull::operators {
namespace {

bool HasSoftmax(const OpBuilder& op) { return op.type().starts_with("softmax_with"); }

math::CrossEntropyOptions ReadOptions(const OpBuilder& op) {
  const Attributes& attributes = op.attributes();
  return {.axis = attributes.Get("axis", -1),
          .from_logits = HasSoftmax(op) && attributes.Get("use_softmax", true),
          .soft_label = attributes.Get("soft_label", false),
          .ignore_index = attributes.Get<int64_t>("ignore_index", -100)};
}

template <typename Context>
class CrossEntropyOp {
 public:
  CrossEntropyOp(const Context& /*context*/, OpBuilder& op)
      : loss_(ReadOptions(op)),
        x_(op.In("X")),
        label_(op.In("Label")),
        y_(op.Out("Y")),
        matched_(op.OptionalOut("MatchX")) {}

  void Run(const Context& context, const Frame& frame) const {
    loss_(context, frame[x_], frame[label_], frame[y_], frame[matched_]);
  }

 private:
  math::CrossEntropyFunctor<Context> loss_;
  Input x_;
  Input label_;
  Output y_;
  OptionalOutput matched_;
};

// numeric_stable_mode changes nothing: the loss is always computed in the stable way.
template <typename Context>
class SoftmaxWithCrossEntropyOp {
 public:
  SoftmaxWithCrossEntropyOp(const Context& /*context*/, OpBuilder& op)
      : options_(ReadOptions(op)),
        logits_(op.In("Logits")),
        label_(op.In("Label")),
        loss_(op.Out("Loss")),
        softmax_(op.OptionalOut("Softmax")) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& logits = frame[logits_];
    const math::CrossEntropyFunctor<Context> loss(options_);
    loss(context, logits, frame[label_], frame[loss_]);
    Tensor* const probabilities = frame[softmax_];
    if (probabilities == nullptr) return;
    if (options_.from_logits) {
      math::SoftmaxFunctor<Context>({.axis = options_.axis})(context, logits, probabilities);
    } else {
      *probabilities = logits;
    }
  }

 private:
  math::CrossEntropyOptions options_;
  Input logits_;
  Input label_;
  Output loss_;
  OptionalOutput softmax_;
};

template <typename Context>
class CrossEntropyGradOp {
 public:
  CrossEntropyGradOp(const Context& /*context*/, OpBuilder& op)
      : gradient_(ReadOptions(op)),
        x_(op.In(HasSoftmax(op) ? "Logits" : "X")),
        label_(op.In("Label")),
        dloss_(op.In(HasSoftmax(op) ? "Loss@GRAD" : "Y@GRAD")),
        dx_(op.Out(HasSoftmax(op) ? "Logits@GRAD" : "X@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    gradient_(context, frame[x_], frame[label_], frame[dloss_], frame[dx_]);
  }

 private:
  math::CrossEntropyGradFunctor<Context> gradient_;
  Input x_;
  Input label_;
  Input dloss_;
  Output dx_;
};

}  // namespace

void RegisterCrossEntropyOp(Registry& registry) {
  for (const char* type : {"cross_entropy", "cross_entropy2"}) {
    registry.Add<CrossEntropyOp>(type);
    registry.AddGradient<CrossEntropyGradOp>(type, {.from = {"Y"}});
  }
  registry.Add<SoftmaxWithCrossEntropyOp>("softmax_with_cross_entropy");
  registry.AddGradient<CrossEntropyGradOp>("softmax_with_cross_entropy",
                                           {.of = {"Logits"}, .from = {"Loss"}});
}

}  // namespace scull::operators
