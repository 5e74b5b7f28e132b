#include "paddle/fluid/operators/math/detail/chain/layer_stage.h"

namespace scull::math::chain {
namespace {

Tensor PaddedCopy(const Tensor& values, int64_t count) {
  Tensor padded = Zeros({count});
  if (values.defined()) std::copy_n(values.data<float>(), values.numel(), padded.data<float>());
  return padded;
}

}  // namespace

Window PlaceWindow(const ChainLayer::Axis& axis, int64_t size, bool same_padding, int64_t in,
                   int64_t& out) {
  Window window = {size, axis.stride, axis.dilation, axis.before};
  if (same_padding) {
    out = CeilDiv(in, axis.stride);
    window.before = std::max<int64_t>((out - 1) * axis.stride + window.reach() - in, 0) / 2;
    return window;
  }
  const int64_t padded = in + axis.before + axis.after;
  SCULL_ENFORCE(
      padded >= window.reach(),
      "conv_chain: a window that spans {} does not fit in a size of {}, or {} when padded",
      window.reach(), in, padded);
  out = (padded - window.reach()) / axis.stride + 1;
  return window;
}

Tensor Zeros(const Shape& shape) {
  Tensor zeros(DataType::kFloat32, shape);
  std::fill_n(zeros.data<float>(), zeros.numel(), 0.0F);
  return zeros;
}

LayerStage::LayerStage(const CpuContext& context, const ChainLayer& layer, int64_t in_channels,
                       int64_t out_channels)
    : row_kernels_(jit::Get<jit::ConvRowKernels>(context)),
      axes_(layer.axes),
      sizes_{layer.filter.dim(2), layer.filter.dim(3)},
      same_padding_(layer.same_padding),
      in_channels_(in_channels),
      out_channels_(out_channels),
      bias_(PaddedCopy(layer.bias, RoundUp(out_channels, lanes()))),
      slope_(PaddedCopy(layer.slope, layer.slope.defined() ? bias_.numel() : 0)) {
  in_registers_.bias = bias_.data<float>();
  (Squashes(layer.nonlinearity) ? afterwards_ : in_registers_) = {
      bias_.data<float>(), slope_.data<float>(), layer.nonlinearity, layer.low,
      layer.high,          layer.scale,          layer.shift};
}

Fit LayerStage::FitWindows(const Extent& in) const {
  SCULL_ENFORCE(in.channels == in_channels_,
                "conv_chain: the filter takes {} channels, and the input has {}", in_channels_,
                in.channels);
  Fit fit = {.in = in, .out = {.channels = out_channels_}};
  fit.down = PlaceWindow(axes_[0], sizes_[0], same_padding_, in.height, fit.out.height);
  fit.across = PlaceWindow(axes_[1], sizes_[1], same_padding_, in.width, fit.out.width);
  fit.step = StepFor(fit.out.width);
  return fit;
}

void LayerStage::Run(const Job& job) const {
  Convolve(job);
  if (afterwards_.nonlinearity == Nonlinearity::kNone) return;
  for (int64_t y = job.rows.first; y < job.rows.last; ++y) {
    row_kernels_.squash(afterwards_, job.out.Pixels(y));
  }
}

void AppendStages(const CpuContext& context, const ChainLayer& layer,
                  std::vector<std::unique_ptr<const Stage>>& stages) {
  if (layer.kind == ChainLayer::Kind::kTransposed) {
    AppendTransposedStages(context, layer, stages);
  } else if (layer.kind == ChainLayer::Kind::kDepthwise) {
    stages.push_back(MakeDepthwiseStage(context, layer));
  } else if (layer.kind == ChainLayer::Kind::kMaxPool) {
    stages.push_back(MakeMaxPoolStage(context, layer));
  } else if (SuitsWinograd(layer)) {
    stages.push_back(MakeWinogradStage(context, layer));
  } else {
    stages.push_back(std::make_unique<DenseStage>(context, layer));
  }
}

}  // namespace scull::math::chain
