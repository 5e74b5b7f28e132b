// conv2d, conv3d, depthwise_conv2d and their transposes. A transposed convolution is the input
// gradient of a plain one, so both are made of the same three steps.
#include <optional>

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/conv_attributes.h"
#include "paddle/fluid/operators/image_attributes.h"
#include "paddle/fluid/operators/math/depthwise_conv.h"
#include "paddle/fluid/operators/shape_input.h"

namespace scull::operators {
namespace {

// The steps of one convolution, by the depthwise functors wherever a group is a single channel.
template <typename Context>
class Steps {
 public:
  Steps(const Context& context, const math::ConvolutionOptions& options, const Tensor& filter,
        bool relu_before)
      : context_(context),
        filter_(filter),
        general_(options),
        depthwise_{{options.axes[0], options.axes[1]}, options.layout, relu_before},
        is_depthwise_(filter.rank() == 4 && filter.dim(1) == 1 &&
                      (options.groups > 1 || relu_before)) {
    SCULL_ENFORCE(is_depthwise_ || !relu_before,
                  "fuse_relu_before_depthwise_conv needs a group for each channel, got a filter {}",
                  filter);
  }

  void Forward(const Tensor& x, Tensor* y) const {
    if (Depthwise(x.shape())) {
      return math::DepthwiseConvFunctor<Context>{depthwise_}(context_, x, filter_, y);
    }
    math::ConvolutionFunctor<Context>{general_}(context_, x, filter_, y);
  }

  // `x` is absent for a transposed convolution.
  void InputGrad(const Tensor& dy, const Tensor* x, const Shape& shape, Tensor* dx) const {
    if (!Depthwise(shape)) {
      return math::ConvolutionInputGradFunctor<Context>{general_}(context_, dy, filter_, shape, dx);
    }
    const math::DepthwiseConvInputGradFunctor<Context> gradient(depthwise_);
    if (x != nullptr) return gradient(context_, dy, filter_, *x, dx);
    gradient(context_, dy, filter_, shape, dx);
  }

  void FilterGrad(const Tensor& x, const Tensor& dy, Tensor* dfilter) const {
    const Shape& shape = filter_.shape();
    if (Depthwise(x.shape())) {
      return math::DepthwiseConvFilterGradFunctor<Context>{depthwise_}(context_, x, dy, shape,
                                                                       dfilter);
    }
    math::ConvolutionFilterGradFunctor<Context>{general_}(context_, x, dy, shape, dfilter);
  }

 private:
  // For another rank, or other channels than groups, the general functor has the right complaint.
  bool Depthwise(const Shape& x) const {
    const bool planar = general_.layout == math::ImageLayout::kNchw;
    return is_depthwise_ && x.rank() == 4 && x[planar ? 1 : 3] == general_.groups;
  }

  const Context& context_;
  const Tensor& filter_;
  math::ConvolutionOptions general_;
  math::DepthwiseConvOptions depthwise_;
  bool is_depthwise_;
};

// What an operator and its gradient both read.
class Convolution {
 public:
  explicit Convolution(OpBuilder& op)
      : input(op.In("Input")),
        filter(op.In("Filter")),
        transposed(op.type().find("_transpose") != std::string::npos),
        relu_before(!transposed && op.type().starts_with("depthwise") &&
                    op.attributes().Get("fuse_relu_before_depthwise_conv", false)),
        attributes_(op, op.type().starts_with("conv3d") ? 3 : 2) {
    if (!transposed) return;
    output_size_.emplace(op, "", "OutputSize", "output_size");
    output_padding_ = ReadSizes(op, "output_padding");
  }

  math::ConvolutionOptions Options(const DeviceContext& context, const Frame& frame) const {
    const Shape& x = frame[input].shape();
    math::ConvolutionOptions options = attributes_.For(x, frame[filter].shape());
    const Shape size = output_size_ ? output_size_->Get(context, frame) : Shape();
    const bool sized = size.rank() > 0;
    const Shape& extra = sized ? size : output_padding_;
    if (extra.rank() == 0) return options;

    const char* name = sized ? "output_size" : "output_padding";
    SCULL_ENFORCE(extra.rank() == attributes_.axes(), "{} must have {} values, got {}", name,
                  attributes_.axes(), extra);
    const Shape smallest =
        sized ? math::TransposedConvolutionShape(options, x, frame[filter].shape()) : Shape();
    for (int axis = 0; axis < extra.rank(); ++axis) {
      math::WindowSlide& slide = options.axes[axis];
      const int64_t least = sized ? attributes_.Side(smallest, axis) : 0;
      const int64_t most = least + std::max(slide.stride, sized ? 1 : slide.dilation) - 1;
      SCULL_ENFORCE(extra[axis] >= least && extra[axis] <= most,
                    "{}[{}] must be from {} to {}, got {}", name, axis, least, most, extra[axis]);
      slide.after -= extra[axis] - least;
    }
    return options;
  }

  const Input input;
  const Input filter;
  const bool transposed;
  const bool relu_before;

 private:
  ConvAttributes attributes_;
  std::optional<ShapeInput> output_size_;  // if it is transposed
  Shape output_padding_;
};

template <typename Context>
class ConvOp {
 public:
  ConvOp(const Context& /*context*/, OpBuilder& op) : conv_(op), output_(op.Out("Output")) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& input = frame[conv_.input];
    const Tensor& filter = frame[conv_.filter];
    const math::ConvolutionOptions options = conv_.Options(context, frame);
    const Steps<Context> steps(context, options, filter, conv_.relu_before);
    if (!conv_.transposed) return steps.Forward(input, frame[output_]);
    steps.InputGrad(input, nullptr,
                    math::TransposedConvolutionShape(options, input.shape(), filter.shape()),
                    frame[output_]);
  }

 private:
  Convolution conv_;
  Output output_;
};

template <typename Context>
class ConvGradOp {
 public:
  ConvGradOp(const Context& /*context*/, OpBuilder& op)
      : conv_(op),
        doutput_(op.In("Output@GRAD")),
        dinput_(op.OptionalOut("Input@GRAD")),
        dfilter_(op.OptionalOut("Filter@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& input = frame[conv_.input];
    const Tensor& doutput = frame[doutput_];
    Tensor* dinput = frame[dinput_];
    Tensor* dfilter = frame[dfilter_];
    const Steps<Context> steps(context, conv_.Options(context, frame), frame[conv_.filter],
                               conv_.relu_before);
    if (conv_.transposed) {
      if (dinput != nullptr) steps.Forward(doutput, dinput);
      if (dfilter != nullptr) steps.FilterGrad(doutput, input, dfilter);
    } else {
      if (dinput != nullptr) steps.InputGrad(doutput, &input, input.shape(), dinput);
      if (dfilter != nullptr) steps.FilterGrad(input, doutput, dfilter);
    }
  }

 private:
  Convolution conv_;
  Input doutput_;
  OptionalOutput dinput_;
  OptionalOutput dfilter_;
};

}  // namespace

void RegisterConvOp(Registry& registry) {
  for (const char* type : {"conv2d", "conv3d", "depthwise_conv2d", "conv2d_transpose",
                           "conv3d_transpose", "depthwise_conv2d_transpose"}) {
    registry.Add<ConvOp>(type);
    registry.AddGradient<ConvGradOp>(type, {.of = {"Input", "Filter"}, .from = {"Output"}});
  }
}

}  // namespace scull::operators
