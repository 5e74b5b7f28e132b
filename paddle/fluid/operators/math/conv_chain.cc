#include "paddle/fluid/operators/math/conv_chain.h"

#include <cmath>

#include "paddle/fluid/operators/math/detail/chain/schedule.h"

namespace scull::math {
namespace {

using chain::Extent;
using chain::Fit;
using chain::Images;
using Kind = ChainLayer::Kind;

constexpr int64_t kLargestStep = 1 << 20;

void CheckWeights(const CpuContext& context, const ChainLayer& layer) {
  ArgumentCheck check(context, "conv_chain");
  const Tensor& filter = layer.filter;
  check.Input("filter", filter)
      .Type(DataType::kFloat32)
      .Dims({-1, layer.kind == Kind::kDepthwise ? 1 : -1, -1, -1})
      .Must(filter.numel() > 0, "have elements");
  const int64_t outs = filter.dim(layer.kind == Kind::kTransposed ? 1 : 0);
  if (layer.bias.defined()) check.Input("bias", layer.bias).Type(DataType::kFloat32).Numel(outs);
  if (layer.slope.defined() || layer.nonlinearity == Nonlinearity::kLeaky) {
    check.Input("slope", layer.slope).Type(DataType::kFloat32).Numel(outs);
  }
}

void CheckLayer(const CpuContext& context, const ChainLayer& layer) {
  if (layer.kind != Kind::kMaxPool) CheckWeights(context, layer);
  for (int i = 0; i < 2; ++i) {
    const auto [stride, dilation, before, after] = layer.axes[i];
    SCULL_ENFORCE(std::min(stride, dilation) >= 1 && std::min(before, after) >= 0 &&
                      std::max({stride, dilation, before, after}) <= kLargestStep,
                  "conv_chain: stride and dilation must be from 1, and padding from 0, to {}; got "
                  "{}, {}, {} and {}",
                  kLargestStep, stride, dilation, before, after);
    SCULL_ENFORCE(
        layer.kind != Kind::kTransposed || (stride == layer.filter.dim(2 + i) && dilation == 1 &&
                                            before + after == 0 && !layer.same_padding),
        "conv_chain: a transposed layer's patches must tile its output exactly");
    SCULL_ENFORCE(layer.kind != Kind::kMaxPool ||
                      (layer.window[i] >= 1 && layer.window[i] <= kLargestStep && dilation == 1),
                  "conv_chain: pooling needs a window of 1 to {} and no dilation", kLargestStep);
  }
}

Images ImagesOf(const Tensor* tensor, const Extent& extent) {
  return {tensor != nullptr ? const_cast<float*>(tensor->data<float>()) : nullptr, extent};
}

void Average(const float* row_sums, const Extent& extent, Matrix<float> means, Scratch& scratch) {
  const std::span<double> totals = scratch.TakeHost<double>(extent.channels);
  const double share = 1 / static_cast<double>(extent.height * extent.width);
  for (int64_t image = 0; image < means.rows; ++image) {
    std::fill(totals.begin(), totals.end(), 0);
    for (int64_t y = 0; y < extent.height; ++y) {
      for (double& total : totals) total += *row_sums++;
    }
    for (int64_t i = 0; i < extent.channels; ++i) {
      means[image][i] = static_cast<float>(totals[i] * share);
    }
  }
}

}  // namespace

ConvChainFunctor::ConvChainFunctor(const CpuContext& context, std::span<const ChainLayer> layers)
    : isa_(context.isa()), takes_residual_(!layers.empty() && layers.back().kind == Kind::kDense) {
  for (const ChainLayer& layer : layers) {
    CheckLayer(context, layer);
    chain::AppendStages(context, layer, stages_);
  }
}

ConvChainFunctor::ConvChainFunctor(ConvChainFunctor&&) noexcept = default;
ConvChainFunctor::~ConvChainFunctor() = default;

void ConvChainFunctor::operator()(const CpuContext& context, std::span<const ImageTerm> input,
                                  const Tensor* residual, Tensor* out, Tensor* mean) const {
  SCULL_ENFORCE(context.isa() == isa_, "conv_chain: the weights were packed for {}, not for {}",
                ToString(isa_), ToString(context.isa()));
  ArgumentCheck check(context, "conv_chain");
  const chain::Source source(check, input);
  Scratch scratch(context);
  const std::span<Fit> fits = scratch.TakeHost<Fit>(std::ssize(stages_));
  const auto fit_to = [&](Extent extent) {
    for (size_t i = 0; i < fits.size(); ++i) extent = (fits[i] = stages_[i]->FitTo(extent)).out;
    return extent;
  };
  int64_t batch = source.batch();
  Extent in = source.extent();
  const Extent extent = fit_to(in);
  const Shape shape = {batch, extent.height, extent.width, extent.channels};
  check.Input("residual", residual)
      .Must(takes_residual_, "follow a dense layer")
      .Type(DataType::kFloat32)
      .Dims(shape);
  check.Output("out", out, DataType::kFloat32, shape);
  check.OptionalOutput("mean", mean, DataType::kFloat32, {batch, 1, 1, extent.channels});
  if (out->numel() == 0) {
    if (mean != nullptr) std::fill_n(mean->data<float>(), mean->numel(), NAN);
    return;
  }

  // To pointwise layers a batch is one tall image, which fills their tiles better.
  const Tensor* const plain = fits.empty() ? nullptr : source.plain();
  if (plain != nullptr && batch > 1 &&
      std::all_of(fits.begin(), fits.end(), [](const Fit& fit) { return fit.pointwise(); })) {
    in.height *= std::exchange(batch, 1);
    fit_to(in);
  }

  const Extent& last = fits.empty() ? in : fits.back().out;
  float* const row_sums =
      mean != nullptr ? scratch.Take<float>(mean->numel() * extent.height) : nullptr;
  chain::Run(context, {.stages = stages_,
                       .fits = fits,
                       .images = {0, batch},
                       .source = plain == nullptr ? &source : nullptr,
                       .in = ImagesOf(plain, in),
                       .out = ImagesOf(out, last),
                       .residual = ImagesOf(residual, last),
                       .row_sums = row_sums});
  if (mean != nullptr) Average(row_sums, extent, mean->matrix<float>(), scratch);
}

}  // namespace scull::math
