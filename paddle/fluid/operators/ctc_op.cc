#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/ctc_align.h"
#include "paddle/fluid/operators/math/ctc_loss.h"

namespace scull::operators {
namespace {

math::CtcOptions ReadOptions(const OpBuilder& op) {
  return {.blank = op.attributes().Get<int64_t>("blank", 0),
          .zero_if_too_long = true,
          .norm_by_times = op.attributes().Get("norm_by_times", false)};
}

struct CtcSlots {
  explicit CtcSlots(OpBuilder& op)
      : logits(op.In("Logits")),
        label(op.In("Label")),
        logits_length(op.OptionalIn("LogitsLength")),
        label_length(op.OptionalIn("LabelLength")) {}

  math::CtcInputs In(const Frame& frame) const {
    return {frame[logits], frame[label], frame[logits_length], frame[label_length]};
  }

  Input logits;
  Input label;
  OptionalInput logits_length;
  OptionalInput label_length;
};

template <typename Context>
class WarpCtcOp {
 public:
  WarpCtcOp(const Context& /*context*/, OpBuilder& op)
      : ctc_(ReadOptions(op)), slots_(op), loss_(op.Out("Loss")) {}

  void Run(const Context& context, const Frame& frame) const {
    ctc_(context, slots_.In(frame), frame[loss_]);
  }

 private:
  math::CtcLossFunctor<Context> ctc_;
  CtcSlots slots_;
  Output loss_;
};

template <typename Context>
class WarpCtcGradOp {
 public:
  WarpCtcGradOp(const Context& /*context*/, OpBuilder& op)
      : gradient_(ReadOptions(op)),
        slots_(op),
        dloss_(op.In("Loss@GRAD")),
        dlogits_(op.Out("Logits@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    gradient_(context, slots_.In(frame), frame[dloss_], frame[dlogits_]);
  }

 private:
  math::CtcLossGradFunctor<Context> gradient_;
  CtcSlots slots_;
  Input dloss_;
  Output dlogits_;
};

template <typename Context>
class CtcAlignOp {
 public:
  CtcAlignOp(const Context& /*context*/, OpBuilder& op)
      : align_({.blank = op.attributes().Get<int64_t>("blank", 0),
                .merge_repeated = op.attributes().Get("merge_repeated", true),
                .padding_value = op.attributes().Get<int64_t>("padding_value", 0)}),
        ids_(op.In("Input")),
        length_(op.OptionalIn("InputLength")),
        out_(op.Out("Output")),
        out_length_(op.OptionalOut("OutputLength")) {}

  void Run(const Context& context, const Frame& frame) const {
    align_(context, frame[ids_], frame[length_], frame[out_], frame[out_length_]);
  }

 private:
  math::CtcAlignFunctor<Context> align_;
  Input ids_;
  OptionalInput length_;
  Output out_;
  OptionalOutput out_length_;
};

}  // namespace

void RegisterCtcOp(Registry& registry) {
  registry.Add<WarpCtcOp>("warpctc");
  registry.AddGradient<WarpCtcGradOp>("warpctc", {.of = {"Logits"}, .from = {"Loss"}});
  registry.Add<CtcAlignOp>("ctc_align");
}

}  // namespace scull::operators
