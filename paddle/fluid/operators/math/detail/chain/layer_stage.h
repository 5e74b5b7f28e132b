// Internal: the stages that a ChainLayer can become.
#pragma once

#include "paddle/fluid/operators/math/detail/chain/stage.h"
#include "paddle/fluid/operators/math/jit/conv_dense_kernels.h"
#include "paddle/fluid/operators/math/jit/conv_row_kernels.h"

namespace scull::math::chain {

// What all of them share: the windows and the epilogue.
class LayerStage : public Stage {
 public:
  LayerStage(const CpuContext& context, const ChainLayer& layer, int64_t in_channels,
             int64_t out_channels);

  void Run(const Job& job) const final;

 protected:
  // The windows, the output and the step.
  Fit FitWindows(const Extent& in) const;
  // All but the sigmoid or swish, which Run applies to the finished rows.
  virtual void Convolve(const Job& job) const = 0;

  int64_t lanes() const { return row_kernels_.lanes; }
  const jit::Epilogue& epilogue() const { return in_registers_; }

 private:
  const jit::ConvRowKernels& row_kernels_;
  std::array<ChainLayer::Axis, 2> axes_;
  std::array<int64_t, 2> sizes_;
  bool same_padding_;
  int64_t in_channels_;
  int64_t out_channels_;
  Tensor bias_;
  Tensor slope_;
  jit::Epilogue in_registers_;
  jit::Epilogue afterwards_;
};

// An indirect GEMM: each output pixel has a pointer to its window.
class DenseStage : public LayerStage {
 public:
  DenseStage(const CpuContext& context, const ChainLayer& layer);

  Fit FitTo(const Extent& in) const override;

 protected:
  void Convolve(const Job& job) const override;

  const jit::DenseConvKernels& kernels() const { return kernels_; }
  int64_t group() const { return group_; }
  // Lays a filter [outs, ins, taps] out over zeros, as PixelProduct takes it.
  void Pack(const float* filter, int64_t outs, int64_t ins, int64_t taps, float* packed) const;

 private:
  const jit::DenseConvKernels& kernels_;
  int64_t group_;
  Tensor weights_;
};

// Whether F(4, 3) can serve a dense layer, and has enough channels to repay its transforms.
bool SuitsWinograd(const ChainLayer& layer);
std::unique_ptr<Stage> MakeWinogradStage(const CpuContext& context, const ChainLayer& layer);
std::unique_ptr<Stage> MakeDepthwiseStage(const CpuContext& context, const ChainLayer& layer);
std::unique_ptr<Stage> MakeMaxPoolStage(const CpuContext& context, const ChainLayer& layer);
// A pointwise layer that gives each input pixel's whole patch, and a stage that lays those out.
void AppendTransposedStages(const CpuContext& context, const ChainLayer& layer,
                            std::vector<std::unique_ptr<const Stage>>& stages);

inline bool Squashes(Nonlinearity nonlinearity) {
  return nonlinearity == Nonlinearity::kSigmoid || nonlinearity == Nonlinearity::kSwish;
}

// The window along an axis of size `in`, and in `out` how many there are.
Window PlaceWindow(const ChainLayer::Axis& axis, int64_t size, bool same_padding, int64_t in,
                   int64_t& out);

// Zeros on the host.
Tensor Zeros(const Shape& shape);

}  // namespace scull::math::chain
