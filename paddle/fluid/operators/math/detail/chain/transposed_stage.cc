#include "paddle/fluid/operators/math/detail/chain/layer_stage.h"

namespace scull::math::chain {
namespace {

// Lays each pixel's channels, [height, width, channels], out as a patch of that size.
class SpreadStage final : public LayerStage {
 public:
  SpreadStage(const CpuContext& context, const ChainLayer& layer)
      : LayerStage(context, layer, 0, 0),
        patch_{layer.filter.dim(2), layer.filter.dim(3), layer.filter.dim(1)},
        kernels_(jit::Get<jit::ConvRowKernels>(context)) {}

  Fit FitTo(const Extent& in) const override {
    const Extent out = {in.height * patch_.height, in.width * patch_.width, patch_.channels};
    return {.in = in,
            .out = out,
            .spread = patch_.height,
            .granule = patch_.height,
            .step = patch_.height * StepFor(in.width),
            .dense_pixels = true,
            .row_cost = 2 * out.width * out.channels};
  }

 private:
  void Convolve(const Job& job) const override {
    for (int64_t y = job.rows.first; y < job.rows.last; ++y) {
      const Matrix<float> patches = job.in.Pixels(y / patch_.height);
      const Matrix<float> pixels = job.out.Pixels(y);
      for (int64_t x = 0; x < patch_.width; ++x) {
        const Matrix<float> from = patches.Columns(
            (y % patch_.height * patch_.width + x) * patch_.channels, patch_.channels);
        const Matrix<float> to = {pixels[x], from.rows, from.columns, pixels.stride * patch_.width};
        if (patch_.channels > 1) {
          kernels_.mix(from, to, {});
        } else {
          for (int64_t i = 0; i < from.rows; ++i) *to[i] = *from[i];
        }
      }
    }
  }

  Extent patch_;
  const jit::ConvRowKernels& kernels_;
};

Tensor Repeated(const Tensor& values, int64_t times) {
  if (!values.defined()) return {};
  Tensor repeated(DataType::kFloat32, {times, values.numel()});
  for (int64_t i = 0; i < times; ++i) {
    std::copy_n(values.data<float>(), values.numel(), repeated.matrix<float>()[i]);
  }
  return repeated;
}

}  // namespace

void AppendTransposedStages(const CpuContext& context, const ChainLayer& layer,
                            std::vector<std::unique_ptr<const Stage>>& stages) {
  const int64_t ins = layer.filter.dim(0);
  const int64_t outs = layer.filter.dim(1);
  const int64_t taps = layer.filter.shape().Product(2, 4);
  ChainLayer pointwise = layer;
  pointwise.axes = {};
  pointwise.filter = Tensor(DataType::kFloat32, {taps * outs, ins, 1, 1});
  pointwise.bias = Repeated(layer.bias, taps);
  pointwise.slope = Repeated(layer.slope, taps);
  const float* from = layer.filter.data<float>();
  float* const to = pointwise.filter.data<float>();
  for (int64_t in = 0; in < ins; ++in) {
    for (int64_t out = 0; out < outs; ++out) {
      for (int64_t tap = 0; tap < taps; ++tap) to[(tap * outs + out) * ins + in] = *from++;
    }
  }

  // A sigmoid waits until the patches are laid out, where it fills its vectors.
  ChainLayer spread = {.filter = layer.filter};
  if (Squashes(layer.nonlinearity)) {
    std::swap(spread.nonlinearity, pointwise.nonlinearity);
    std::swap(spread.scale, pointwise.scale);
    std::swap(spread.shift, pointwise.shift);
  }
  stages.push_back(std::make_unique<DenseStage>(context, pointwise));
  stages.push_back(std::make_unique<SpreadStage>(context, spread));
}

}  // namespace scull::math::chain
