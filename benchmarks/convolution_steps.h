// What the benchmarks of the general and the depthwise convolution share.
#pragma once

#include "benchmarks/harness/bench.h"
#include "paddle/fluid/operators/math/vol2col.h"

namespace scull::bench {

enum class ConvolutionStep { kForward, kInputGrad, kFilterGrad };

// With a padding of half the kernel.
inline math::WindowSlide CenteredSlide(int64_t kernel, int64_t stride) {
  return {stride, 1, kernel / 2, kernel / 2};
}

// `shape` starts with N x C x side.
inline Tensor RandomImages(const Shape& shape, math::ImageLayout layout) {
  const bool last = layout == math::ImageLayout::kNhwc;
  return RandomTensor({shape[0], last ? shape[2] : shape[1], shape[2], last ? shape[1] : shape[2]});
}

// Times one of a convolution's three functors. `work(y)` says what a call needs.
template <typename Forward, typename InputGrad, typename FilterGrad, typename Options>
void MeasureStep(State& state, ConvolutionStep step, const Options& options, Tensor x,
                 Tensor filter, FunctionRef<Work(const Tensor&)> work) {
  const Forward forward(options);
  const InputGrad input_grad(options);
  const FilterGrad filter_grad(options);
  Tensor y;
  forward(context(), x, filter, &y);
  Measure(state, work(y), [&] {
    if (step == ConvolutionStep::kForward) forward(context(), x, filter, &y);
    if (step == ConvolutionStep::kInputGrad) input_grad(context(), y, filter, x.shape(), &x);
    if (step == ConvolutionStep::kFilterGrad) filter_grad(context(), x, y, filter.shape(), &filter);
  });
}

}  // namespace scull::bench
