#include "paddle/fluid/operators/math/detail/chain/layer_stage.h"
#include "paddle/fluid/operators/math/jit/conv_depthwise_kernels.h"

namespace scull::math::chain {
namespace {

class DepthwiseStage final : public LayerStage {
 public:
  DepthwiseStage(const CpuContext& context, const ChainLayer& layer)
      : LayerStage(context, layer, layer.filter.dim(0), layer.filter.dim(0)),
        kernels_(jit::Get<jit::DepthwiseRowKernels>(context)),
        taps_(layer.filter.shape().Product(2, 4)),
        weights_(Zeros({CeilDiv(layer.filter.dim(0), lanes()), taps_ * lanes()})) {
    const float* filter = layer.filter.data<float>();
    for (int64_t channel = 0; channel < layer.filter.dim(0); ++channel) {
      float* const lane = weights_.matrix<float>()[channel / lanes()] + channel % lanes();
      for (int64_t tap = 0; tap < taps_; ++tap) lane[tap * lanes()] = *filter++;
    }
  }

  Fit FitTo(const Extent& in) const override {
    Fit fit = FitWindows(in);
    fit.work_bytes = fit.down.size * int64_t{sizeof(float*)};
    fit.weight_bytes = weights_.bytes();
    fit.row_cost = fit.out.width * (weights_.numel() / 4 + fit.out.channels);
    return fit;
  }

 private:
  void Convolve(const Job& job) const override {
    const Window& down = job.fit.down;
    auto* const inputs = reinterpret_cast<const float**>(job.work);
    for (int64_t y = job.rows.first; y < job.rows.last; ++y) {
      size_t inside = 0;
      int64_t above = 0;
      for (int64_t row = 0; row < down.size; ++row) {
        const int64_t source = down.Start(y) + row * down.dilation;
        if (source < 0) ++above;
        if (source >= 0 && source < job.in.extent.height) inputs[inside++] = job.in[source];
      }
      kernels_.convolve({.inputs = {inputs, inside},
                         .in_width = job.in.extent.width,
                         .in_stride = job.in.pixel_stride,
                         .across = job.fit.across,
                         .weights = weights_.data<float>() + above * job.fit.across.size * lanes(),
                         .taps = taps_,
                         .output = job.out[y],
                         .out_width = job.out.extent.width,
                         .out_stride = job.out.pixel_stride,
                         .channels = job.out.extent.channels,
                         .epilogue = epilogue()});
    }
  }

  const jit::DepthwiseRowKernels& kernels_;
  int64_t taps_;
  Tensor weights_;
};

}  // namespace

std::unique_ptr<Stage> MakeDepthwiseStage(const CpuContext& context, const ChainLayer& layer) {
  return std::make_unique<DepthwiseStage>(context, layer);
}

}  // namespace scull::math::chain
