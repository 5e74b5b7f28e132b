#include "paddle/fluid/operators/math/convolution.h"

#include "benchmarks/convolution_steps.h"

namespace scull::bench {
namespace {

using enum math::ImageLayout;
using enum ConvolutionStep;

// Shapes are N x C x side x outputs x kernel x stride, with a padding of half the kernel.
template <ConvolutionStep kStep, math::ImageLayout kLayout>
void Convolution(State& state, const Shape& shape) {
  const math::WindowSlide slide = CenteredSlide(shape[4], shape[5]);
  const Tensor x = RandomImages(shape, kLayout);
  const Tensor filter = RandomTensor({shape[3], shape[1], shape[4], shape[4]});
  MeasureStep<math::ConvolutionFunctor<Context>, math::ConvolutionInputGradFunctor<Context>,
              math::ConvolutionFilterGradFunctor<Context>>(
      state, kStep, math::ConvolutionOptions{{slide, slide}, 1, kLayout}, x, filter,
      [&](const Tensor& y) { return Work{.flops = 2 * y.numel() * filter.numel() / shape[3]}; });
}

const Shape kPointwise = {1, 192, 28, 192, 1, 1};
const Shape kSquare = {1, 64, 56, 64, 3, 1};
const Shape kDeep = {8, 256, 14, 256, 3, 1};
const Shape kStem = {1, 3, 224, 64, 7, 2};

const Benchmark kPlanar("convolution", Convolution<kForward, kNchw>,
                        {kPointwise, kSquare, kDeep, kStem});
const Benchmark kLast("convolution_nhwc", Convolution<kForward, kNhwc>, {kPointwise, kSquare});
const Benchmark kPlanarDx("convolution_input_grad", Convolution<kInputGrad, kNchw>,
                          {kSquare, kDeep});
const Benchmark kLastDx("convolution_input_grad_nhwc", Convolution<kInputGrad, kNhwc>, {kSquare});
const Benchmark kPlanarDw("convolution_filter_grad", Convolution<kFilterGrad, kNchw>,
                          {kSquare, kDeep});
const Benchmark kLastDw("convolution_filter_grad_nhwc", Convolution<kFilterGrad, kNhwc>, {kSquare});

}  // namespace
}  // namespace scull::bench
