#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/prelu.h"

namespace scull::operators {
namespace {

math::PreluOptions ReadOptions(const OpBuilder& op) {
  const auto mode = op.attributes().Get<std::string>("mode", "all");
  const auto format = op.attributes().Get<std::string>("data_format", "NCHW");
  SCULL_ENFORCE(mode == "all" || mode == "channel" || mode == "element",
                "mode must be all, channel or element, got {}", mode);
  // NCL, NCHW, NCDHW and their channels-last forms.
  const bool channels_first = format.starts_with("NC");
  SCULL_ENFORCE(channels_first || (format.starts_with('N') && format.ends_with('C')),
                "data_format must be like NCHW or NHWC, got {}", format);
  return {.mode = mode == "all"       ? math::PreluMode::kAll
                  : mode == "channel" ? math::PreluMode::kChannel
                                      : math::PreluMode::kElement,
          .channels_last = !channels_first};
}

template <typename Context>
class PreluOp {
 public:
  PreluOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")), alpha_(op.In("Alpha")), out_(op.Out("Out")), prelu_(ReadOptions(op)) {}

  void Run(const Context& context, const Frame& frame) const {
    prelu_(context, frame[x_], frame[alpha_], frame[out_]);
  }

 private:
  Input x_;
  Input alpha_;
  Output out_;
  math::PreluFunctor<Context> prelu_;
};

template <typename Context>
class PreluGradOp {
 public:
  PreluGradOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")),
        alpha_(op.In("Alpha")),
        dout_(op.In("Out@GRAD")),
        dx_(op.OptionalOut("X@GRAD")),
        dalpha_(op.OptionalOut("Alpha@GRAD")),
        gradient_(ReadOptions(op)) {}

  void Run(const Context& context, const Frame& frame) const {
    gradient_(context, frame[x_], frame[alpha_], frame[dout_], frame[dx_], frame[dalpha_]);
  }

 private:
  Input x_;
  Input alpha_;
  Input dout_;
  OptionalOutput dx_;
  OptionalOutput dalpha_;
  math::PreluGradFunctor<Context> gradient_;
};

}  // namespace

void RegisterPreluOp(Registry& registry) {
  registry.Add<PreluOp>("prelu");
  registry.AddGradient<PreluGradOp>("prelu", {.of = {"X", "Alpha"}});
}

}  // namespace scull::operators
