#include "paddle/fluid/framework/argument_check.h"
#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/batch_norm_training.h"

namespace scull::operators {
namespace {

bool UsesStoredStatistics(const Attributes& attributes) {
  return attributes.Get("use_global_stats", false) ||
         (attributes.Get("is_test", false) && !attributes.Get("trainable_statistics", false));
}

math::BatchNormOptions ReadOptions(const Attributes& attributes) {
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
        stored(UsesStoredStatistics(op.attributes())),
        x(op.In("X")),
        mean(op.In("Mean")),
        variance(op.In("Variance")),
        scale(op.OptionalIn("Scale")),
        bias(op.OptionalIn("Bias")) {}

  math::BatchNormParameters Parameters(const Frame& frame) const {
    return {&frame[mean], &frame[variance], frame[scale], frame[bias]};
  }

  math::BatchNormOptions options;
  bool stored;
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
        variance_out_(op.OptionalOut("VarianceOut")),
        momentum_(op.attributes().Get("momentum", 0.9)),
        momentum_tensor_(op.OptionalIn("MomentumTensor")) {
    if (form_.stored) return;
    saved_mean_ = op.OptionalOut("SavedMean");
    saved_variance_ = op.OptionalOut("SavedVariance");
  }

  void Run(const Context& context, const Frame& frame) const {
    if (!form_.stored) {
      const math::BatchNormTrainingFunctor<Context> train(form_.options, Momentum(context, frame));
      return train(
          context, frame[form_.x], form_.Parameters(frame), frame[y_],
          {frame[saved_mean_], frame[saved_variance_], frame[mean_out_], frame[variance_out_]});
    }
    math::BatchNormFunctor<Context>(form_.options)(context, frame[form_.x], form_.Parameters(frame),
                                                   frame[y_]);
    if (Tensor* mean = frame[mean_out_]) *mean = frame[form_.mean];
    if (Tensor* variance = frame[variance_out_]) *variance = frame[form_.variance];
  }

 private:
  double Momentum(const Context& context, const Frame& frame) const {
    const Tensor* const given = frame[momentum_tensor_];
    if (given == nullptr) return momentum_;
    ArgumentCheck check(context, "batch_norm");
    check.Input("MomentumTensor", given, {.host = true}).Type(DataType::kFloat32).Numel(1);
    Scratch scratch(context);
    return HostValues<float>(context, *given, scratch)[0];
  }

  Form form_;
  Output y_;
  OptionalOutput mean_out_;
  OptionalOutput variance_out_;
  OptionalOutput saved_mean_;
  OptionalOutput saved_variance_;  // in Paddle that is the inverse deviation
  double momentum_;
  OptionalInput momentum_tensor_;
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
    const auto run = [&](const auto& functor) {
      functor(context, frame[form_.x], form_.Parameters(frame), frame[dy_],
              {frame[dx_], frame[d_scale_], frame[d_bias_]});
    };
    if (form_.stored) return run(math::BatchNormGradFunctor<Context>(form_.options));
    run(math::BatchNormTrainingGradFunctor<Context>(form_.options));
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
