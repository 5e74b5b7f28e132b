#include <optional>

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/dropout.h"
#include "paddle/fluid/operators/math/elementwise.h"
#include "paddle/fluid/operators/random_source.h"

namespace scull::operators {
namespace {

// What the operator does to X, and its gradient to Out@GRAD.
class Form {
 public:
  explicit Form(const Attributes& attributes) : is_test_(attributes.Get("is_test", false)) {
    const double probability = attributes.Get("dropout_prob", 0.5);
    SCULL_ENFORCE(probability >= 0 && probability <= 1, "dropout_prob must be from 0 to 1, got {}",
                  probability);
    const auto mode = attributes.Get<std::string>("dropout_implementation", "downgrade_in_infer");
    SCULL_ENFORCE(mode == "downgrade_in_infer" || mode == "upscale_in_train",
                  "dropout_implementation must be downgrade_in_infer or upscale_in_train, got '{}'",
                  mode);
    options_ = {probability, mode == "upscale_in_train"};
  }

  bool draws() const { return !is_test_ && options_.probability > 0; }

  // At inference dropout only scales, and that only if training did not.
  template <typename Context>
  void Apply(const Context& context, RandomStream stream, const Tensor& x, Tensor* y) const {
    if (draws()) {
      math::DropoutFunctor<Context>{options_}(context, stream, x, y);
    } else if (options_.upscale || options_.probability == 0) {
      *y = x;
    } else {
      math::ScaleFunctor<Context>({.scale = 1 - options_.probability})(context, x, y);
    }
  }

 private:
  bool is_test_;
  math::DropoutOptions options_;
};

template <typename Context>
class DropoutOp {
 public:
  DropoutOp(const Context& /*context*/, OpBuilder& op)
      : form_(op.attributes()),
        x_(op.In("X")),
        seed_(op.OptionalIn("Seed")),
        out_(op.Out("Out")),
        source_(op, out_) {
    if (op.attributes().Get("fix_seed", false))
      fixed_seed_ = op.attributes().Get<int64_t>("seed", 0);
  }

  void Run(const Context& context, const Frame& frame) const {
    const RandomStream stream = form_.draws() ? Draw(context, frame) : RandomStream();
    source_.Keep(context, frame, stream);
    form_.Apply(context, stream, frame[x_], frame[out_]);
  }

 private:
  // Outside a trainer, a given or fixed seed drops the same elements in every run.
  RandomStream Draw(const Context& context, const Frame& frame) const {
    if (frame.state().generator != nullptr) return source_.Next(frame);
    if (const Tensor* const seed = frame[seed_]) {
      ArgumentCheck check(context, "dropout");
      check.Input("Seed", seed, {.host = true}).Type(DataType::kInt32).Numel(1);
      Scratch scratch(context);
      return {static_cast<uint64_t>(HostValues<int32_t>(context, *seed, scratch)[0])};
    }
    return fixed_seed_ ? RandomStream{*fixed_seed_} : source_.Next(frame);
  }

  Form form_;
  Input x_;
  OptionalInput seed_;
  Output out_;
  DropoutSource source_;
  std::optional<uint64_t> fixed_seed_;
};

template <typename Context>
class DropoutGradOp {
 public:
  DropoutGradOp(const Context& /*context*/, OpBuilder& op)
      : form_(op.attributes()),
        stream_(op.In(kStreamSlot)),
        d_out_(op.In("Out@GRAD")),
        d_x_(op.Out("X@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    form_.Apply(context, KeptStream(context, frame[stream_]), frame[d_out_], frame[d_x_]);
  }

 private:
  Form form_;
  Input stream_;
  Input d_out_;
  Output d_x_;
};

}  // namespace

void RegisterDropoutOp(Registry& registry) {
  registry.Add<DropoutOp>("dropout");
  registry.AddGradient<DropoutGradOp>("dropout", {.keeps = {kStreamSlot}});
}

}  // namespace scull::operators
