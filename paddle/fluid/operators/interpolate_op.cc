// nearest_interp and bilinear_interp, and their _v2 forms.
#include <array>

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/image_attributes.h"
#include "paddle/fluid/operators/math/interpolation.h"
#include "paddle/fluid/operators/shape_input.h"

namespace scull::operators {
namespace {

using math::PixelAlignment;
using Scales = std::array<float, 2>;
using Sides = std::array<math::ResizedSide, 2>;

math::InterpolateOptions ReadOptions(const OpBuilder& op) {
  const Attributes& attributes = op.attributes();
  // As in Paddle, the attribute decides and not the operator's name.
  const auto method = attributes.Get<std::string>(
      "interp_method", op.type().starts_with("nearest") ? "nearest" : "bilinear");
  SCULL_ENFORCE(method == "nearest" || method == "bilinear",
                "the attribute interp_method must be nearest or bilinear, got {}", method);
  math::InterpolateOptions options = {.layout = ReadImageLayout(op, "data_layout")};
  if (method == "bilinear") {
    options.method = math::Interpolation::kBilinear;
    if (attributes.Get("align_mode", 1) == 0) options.alignment = PixelAlignment::kCenters;
  }
  if (attributes.Get("align_corners", true)) options.alignment = PixelAlignment::kCorners;
  return options;
}

// One factor serves both sides.
template <typename T>
Scales ToScales(std::span<const T> values) {
  SCULL_ENFORCE(values.size() == 1 || values.size() == 2,
                "the scale must have 1 or 2 values, got {}", values.size());
  return {static_cast<float>(values.front()), static_cast<float>(values.back())};
}

// What the operators and their gradients read.
class Resizing {
 public:
  explicit Resizing(OpBuilder& op)
      : x(op.In("X")),
        options(ReadOptions(op)),
        v2_(op.type().find("_v2") != std::string::npos),
        size_input_(op, "SizeTensor", "OutSize"),
        scale_input_(op.OptionalIn("Scale")),
        size_(
            {op.attributes().Get<int64_t>("out_h", 0), op.attributes().Get<int64_t>("out_w", 0)}) {
    const std::vector<double> scale = v2_ ? op.attributes().Get<std::vector<double>>("scale", {})
                                          : std::vector{op.attributes().Get("scale", 0.0)};
    if (!scale.empty()) scale_ = ToScales<double>(scale);
  }

  // A size among the inputs comes first, then a scale, and then the size among the attributes.
  Sides OutputSides(const DeviceContext& context, const Frame& frame) const {
    SCULL_ENFORCE(frame[x].rank() == 4, "X must have rank 4, got {}", frame[x]);
    const Shape size = size_input_.Get(context, frame);
    if (size.rank() > 0) return Sized(size);
    const Scales scales = ReadScales(context, frame[scale_input_]);
    if (frame[scale_input_] == nullptr && !(scales[0] > 0 && scales[1] > 0)) return Sized(size_);
    const int first = options.layout == math::ImageLayout::kNhwc ? 1 : 2;
    return {Scaled(frame[x].dim(first), scales[0]), Scaled(frame[x].dim(first + 1), scales[1])};
  }

  Input x;
  math::InterpolateOptions options;

 private:
  static Sides Sized(const Shape& size) {
    SCULL_ENFORCE(size.rank() == 2 && size[0] > 0 && size[1] > 0,
                  "the output's size must be two positive numbers, got {}", size);
    return {{{size[0]}, {size[1]}}};
  }

  // The product is a float32, as in Paddle: 10 * 0.7F is then 7 and not 6.
  math::ResizedSide Scaled(int64_t side, float scale) const {
    const float size = static_cast<float>(side) * scale;
    SCULL_ENFORCE(scale > 0 && size < 0x1p31F, "a side of {} cannot be scaled by {}", side, scale);
    return {static_cast<int64_t>(size), v2_ ? scale : 0};
  }

  Scales ReadScales(const DeviceContext& context, const Tensor* tensor) const {
    if (tensor == nullptr) return scale_;
    Scratch scratch(context);
    Scales scales = {};
    VisitType<float, double, int32_t, int64_t>(tensor->dtype(), [&]<typename T>() {
      scales = ToScales(HostValues<T>(context, *tensor, scratch));
    });
    return scales;
  }

  bool v2_;
  ShapeInput size_input_;
  OptionalInput scale_input_;
  Shape size_;
  Scales scale_ = {};
};

template <typename Context>
class InterpolateOp {
 public:
  InterpolateOp(const Context& /*context*/, OpBuilder& op)
      : resizing_(op), out_(op.Out("Out")), interpolate_(resizing_.options) {}

  void Run(const Context& context, const Frame& frame) const {
    const Sides sides = resizing_.OutputSides(context, frame);
    interpolate_(context, frame[resizing_.x], sides[0], sides[1], frame[out_]);
  }

 private:
  Resizing resizing_;
  Output out_;
  math::InterpolateFunctor<Context> interpolate_;
};

template <typename Context>
class InterpolateGradOp {
 public:
  InterpolateGradOp(const Context& /*context*/, OpBuilder& op)
      : resizing_(op),
        dout_(op.In("Out@GRAD")),
        dx_(op.Out("X@GRAD")),
        interpolate_grad_(resizing_.options) {}

  void Run(const Context& context, const Frame& frame) const {
    const Sides sides = resizing_.OutputSides(context, frame);
    interpolate_grad_(context, frame[dout_], frame[resizing_.x].shape(), sides[0], sides[1],
                      frame[dx_]);
  }

 private:
  Resizing resizing_;
  Input dout_;
  Output dx_;
  math::InterpolateGradFunctor<Context> interpolate_grad_;
};

}  // namespace

void RegisterInterpolateOp(Registry& registry) {
  for (const char* type :
       {"nearest_interp", "nearest_interp_v2", "bilinear_interp", "bilinear_interp_v2"}) {
    registry.Add<InterpolateOp>(type);
    registry.AddGradient<InterpolateGradOp>(type);
  }
}

}  // namespace scull::operators
