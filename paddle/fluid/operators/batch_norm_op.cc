#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/batch_norm.h"

namespace scull::operators {
namespace {

math::BatchNormOptions ReadOptions(const Attributes& attributes) {
  const bool is_test =
      attributes.Get("is_test", false) && !attributes.Get("trainable_statistics", false);
  if (!is_test && !attributes.Get("use_global_stats", false)) {
    Fail(ErrorCode::kUnsupported,
         "only stored statistics are supported: set use_global_stats, or is_test without "
         "trainable_statistics");
  }
  if (attributes.Get("fuse_with_relu", false)) {
    Fail(ErrorCode::kUnsupported, "fuse_with_relu is not supported");
  }
  const auto layout = attributes.Get<std::string>("data_layout", "NCHW");
  SCULL_ENFORCE(layout == "NCHW" || layout == "NHWC" || layout == "AnyLayout",
                "data_layout must be NCHW or NHWC, got '{}'", layout);
  return {.epsilon = attributes.Get("epsilon", 1e-5), .channels_last = layout == "NHWC"};
}

// What both directions read.
struct Form {
  explicit Form(OpBuilder& op)
      : options(ReadOptions(op.attributes())),
        x(op.In("X")),
        mean(op.In("Mean")),
        variance(op.In("Variance")),
        scale(op.OptionalIn("Scale")),
        bias(op.OptionalIn("Bias")) {}

  math::BatchNormParameters Parameters(const Frame& frame) const {
    return {&frame[mean], &frame[variance], frame[scale], frame[bias]};
  }

  math::BatchNormOptions options;
  Input x;
  Input mean;
  Input variance;
  OptionalInput scale;
  OptionalInput bias;
};

template <typename Context>
class BatchNormOp {
 public:
  BatchNormOp(const Context& /*context*/, OpBuilder& op)
      : form_(op),
        y_(op.Out("Y")),
        mean_out_(op.OptionalOut("MeanOut")),
        variance_out_(op.OptionalOut("VarianceOut")) {
    op.OptionalIn("MomentumTensor");  // has no effect on stored statistics
  }

  void Run(const Context& context, const Frame& frame) const {
    math::BatchNormFunctor<Context>(form_.options)(context, frame[form_.x], form_.Parameters(frame),
                                                   frame[y_]);
    if (Tensor* mean = frame[mean_out_]) *mean = frame[form_.mean];
    if (Tensor* variance = frame[variance_out_]) *variance = frame[form_.variance];
  }

 private:
  Form form_;
  Output y_;
  OptionalOutput mean_out_;
  OptionalOutput variance_out_;
};

template <typename Context>
class BatchNormGradOp {
 public:
  BatchNormGradOp(const Context& /*context*/, OpBuilder& op)
      : form_(op),
        dy_(op.In("Y@GRAD")),
        dx_(op.OptionalOut("X@GRAD")),
        d_scale_(op.OptionalOut("Scale@GRAD")),
        d_bias_(op.OptionalOut("Bias@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    math::BatchNormGradFunctor<Context>(form_.options)(
        context, frame[form_.x], form_.Parameters(frame), frame[dy_],
        {frame[dx_], frame[d_scale_], frame[d_bias_]});
  }

 private:
  Form form_;
  Input dy_;
  OptionalOutput dx_;
  OptionalOutput d_scale_;
  OptionalOutput d_bias_;
};

}  // namespace

void RegisterBatchNormOp(Registry& registry) {
  registry.Add<BatchNormOp>("batch_norm");
  registry.AddGradient<BatchNormGradOp>("batch_norm",
                                        {.of = {"X", "Scale", "Bias"}, .from = {"Y"}});
}

}  // namespace scull::operators
