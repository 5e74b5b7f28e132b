#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/elementwise.h"

namespace scull::operators {
namespace {

// At inference dropout only scales, and that only if training did not.
double InferenceScale(const Attributes& attributes) {
  if (!attributes.Get("is_test", false)) {
    Fail(ErrorCode::kUnsupported, "only inference is supported, but is_test is not set");
  }
  const double probability = attributes.Get("dropout_prob", 0.5);
  SCULL_ENFORCE(probability >= 0 && probability <= 1, "dropout_prob must be from 0 to 1, got {}",
                probability);
  const auto mode = attributes.Get<std::string>("dropout_implementation", "downgrade_in_infer");
  SCULL_ENFORCE(mode == "downgrade_in_infer" || mode == "upscale_in_train",
                "dropout_implementation must be downgrade_in_infer or upscale_in_train, got '{}'",
                mode);
  return mode == "upscale_in_train" ? 1 : 1 - probability;
}

// Its gradient is the same operator on Out@GRAD.
template <typename Context>
class DropoutOp {
 public:
  DropoutOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In(op.is_gradient() ? "Out@GRAD" : "X")),
        out_(op.Out(op.is_gradient() ? "X@GRAD" : "Out")),
        scale_(InferenceScale(op.attributes())) {
    op.OptionalIn("Seed");  // nothing is drawn
  }

  void Run(const Context& context, const Frame& frame) const {
    if (scale_ == 1) {
      *frame[out_] = frame[x_];
    } else {
      math::ScaleFunctor<Context>({.scale = scale_})(context, frame[x_], frame[out_]);
    }
  }

 private:
  Input x_;
  Output out_;
  double scale_;
};

}  // namespace

void RegisterDropoutOp(Registry& registry) {
  registry.Add<DropoutOp>("dropout");
  registry.AddGradient<DropoutOp>("dropout");
}

}  // namespace scull::operators
