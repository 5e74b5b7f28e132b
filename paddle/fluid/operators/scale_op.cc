#include <cmath>

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/elementwise.h"
#include "paddle/fluid/operators/scalar_input.h"

namespace scull::operators {
namespace {

// Its gradient is the same operator on Out@GRAD, without the bias.
template <typename Context>
class ScaleOp {
 public:
  ScaleOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In(op.is_gradient() ? "Out@GRAD" : "X")),
        scale_tensor_(op.OptionalIn("ScaleTensor")),
        out_(op.Out(op.is_gradient() ? "X@GRAD" : "Out")),
        options_{.scale = op.attributes().Get<double>("scale", 1),
                 .bias = op.is_gradient() ? 0 : op.attributes().Get<double>("bias", 0),
                 .bias_after_scale = op.attributes().Get<bool>("bias_after_scale", true)} {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& x = frame[x_];
    math::ScaleOptions options = options_;
    if (const Tensor* given = frame[scale_tensor_]) {
      options.scale =
          ScalarInput<double, float, double, int32_t, int64_t>(context, "ScaleTensor", *given);
    }
    if (!IsFloat(x.dtype())) {  // Paddle converts both numbers to X's type first
      options.scale = std::trunc(options.scale);
      options.bias = std::trunc(options.bias);
    }
    math::ScaleFunctor<Context>{options}(context, x, frame[out_]);
  }

 private:
  Input x_;
  OptionalInput scale_tensor_;
  Output out_;
  math::ScaleOptions options_;
};

}  // namespace

void RegisterScaleOp(Registry& registry) {
  registry.Add<ScaleOp>("scale");
  registry.AddGradient<ScaleOp>("scale");
}

}  // namespace scull::operators
