#include "paddle/fluid/operators/math/convolution.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

using enum math::ImageLayout;

enum Step { kForward, kInputGrad, kFilterGrad };

// Shapes are N x C x side x outputs x kernel x stride, with a padding of half the kernel.
template <Step kStep, math::ImageLayout kLayout>
void Convolution(State& state, const Shape& shape) {
  const math::WindowSlide slide = {shape[5], 1, shape[4] / 2, shape[4] / 2};
  const math::ConvolutionOptions options = {{slide, slide}, 1, kLayout};
  Tensor x = RandomTensor(kLayout == kNchw ? Shape{shape[0], shape[1], shape[2], shape[2]}
                                           : Shape{shape[0], shape[2], shape[2], shape[1]});
  Tensor filter = RandomTensor({shape[3], shape[1], shape[4], shape[4]});
  Tensor y;
  const math::ConvolutionFunctor<Context> forward(options);
  const math::ConvolutionInputGradFunctor<Context> input_grad(options);
  const math::ConvolutionFilterGradFunctor<Context> filter_grad(options);
  forward(context(), x, filter, &y);
  Measure(state, {.flops = 2 * y.numel() * filter.numel() / shape[3]}, [&] {
    if (kStep == kForward) forward(context(), x, filter, &y);
    if (kStep == kInputGrad) input_grad(context(), y, filter, x.shape(), &x);
    if (kStep == kFilterGrad) filter_grad(context(), x, y, filter.shape(), &filter);
  });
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
