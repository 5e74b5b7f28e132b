#include <optional>

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/sequence_conv.h"

namespace scull::operators {
namespace {

math::ContextWindow WindowOf(const Attributes& attributes) {
  if (const int stride = attributes.Get("contextStride", 1); stride != 1) {
    Fail(ErrorCode::kUnsupported, "contextStride must be 1, got {}", stride);
  }
  return {.start = attributes.Get("contextStart", 0),
          .length = attributes.Get<int>("contextLength")};
}

// PaddingData counts only with paddingTrainable.
OptionalInput PaddingOf(OpBuilder& op) {
  const OptionalInput padding = op.OptionalIn("PaddingData");
  if (!op.attributes().Get("paddingTrainable", false)) return {};
  SCULL_ENFORCE(padding.id != kNoValue, "paddingTrainable is set, but PaddingData is missing");
  return padding;
}

template <typename Context>
class SequenceConvOp {
 public:
  SequenceConvOp(const Context& context, OpBuilder& op)
      : x_(op.In("X")),
        padding_(PaddingOf(op)),
        out_(op.Out("Out")),
        conv_(WindowOf(op.attributes())) {
    if (const Tensor* filter = op.AllConstant({"Filter"}) ? op.Constant("Filter") : nullptr) {
      packed_.emplace(context, *filter);
    } else {
      filter_ = op.In("Filter");
    }
  }

  void Run(const Context& context, const Frame& frame) const {
    if (packed_) return conv_(context, frame[x_], *packed_, frame[padding_], frame[out_]);
    conv_(context, frame[x_], frame[filter_], frame[padding_], frame[out_]);
  }

 private:
  Input x_;
  Input filter_;
  OptionalInput padding_;
  Output out_;
  math::SequenceConvFunctor<Context> conv_;
  std::optional<math::SequenceConvFilter> packed_;
};

template <typename Context>
class SequenceConvGradOp {
 public:
  SequenceConvGradOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")),
        filter_(op.In("Filter")),
        padding_(PaddingOf(op)),
        dout_(op.In("Out@GRAD")),
        dx_(op.OptionalOut("X@GRAD")),
        dfilter_(op.OptionalOut("Filter@GRAD")),
        dpadding_(op.OptionalOut("PaddingData@GRAD")),
        grad_(WindowOf(op.attributes())) {
    if (dpadding_.id != kNoValue && padding_.id == kNoValue) {
      Fail(ErrorCode::kUnsupported, "PaddingData has no gradient unless paddingTrainable is set");
    }
  }

  void Run(const Context& context, const Frame& frame) const {
    grad_(context, frame[x_], frame[filter_], frame[padding_], frame[dout_],
          {.x = frame[dx_], .filter = frame[dfilter_], .padding = frame[dpadding_]});
  }

 private:
  Input x_;
  Input filter_;
  OptionalInput padding_;
  Input dout_;
  OptionalOutput dx_;
  OptionalOutput dfilter_;
  OptionalOutput dpadding_;
  math::SequenceConvGradFunctor<Context> grad_;
};

}  // namespace

void RegisterSequenceConvOp(Registry& registry) {
  registry.Add<SequenceConvOp>("sequence_conv");
  registry.AddGradient<SequenceConvGradOp>("sequence_conv", {.of = {"X", "Filter", "PaddingData"}});
}

}  // namespace scull::operators
