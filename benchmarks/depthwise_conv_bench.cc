#include "paddle/fluid/operators/math/depthwise_conv.h"

#include "benchmarks/convolution_steps.h"

namespace scull::bench {
namespace {

using enum math::ImageLayout;
using enum ConvolutionStep;

// Shapes are N x C x side x kernel x stride, with a padding of half the kernel.
template <ConvolutionStep kStep, math::ImageLayout kLayout>
void Depthwise(State& state, const Shape& shape) {
  const math::WindowSlide slide = CenteredSlide(shape[3], shape[4]);
  const Tensor x = RandomImages(shape, kLayout);
  const Tensor filter = RandomTensor({shape[1], 1, shape[3], shape[3]});
  MeasureStep<math::DepthwiseConvFunctor<Context>, math::DepthwiseConvInputGradFunctor<Context>,
              math::DepthwiseConvFilterGradFunctor<Context>>(
      state, kStep, math::DepthwiseConvOptions{{slide, slide}, kLayout}, x, filter,
      [&](const Tensor& y) {
        return Work{2 * y.numel() * shape[3] * shape[3], x.bytes() + y.bytes()};
      });
}

const Shape kThree = {1, 96, 56, 3, 1};
const Shape kFive = {1, 240, 28, 5, 1};
const Shape kStrided = {1, 64, 112, 3, 2};
const Shape kSmallPlanes = {8, 512, 7, 3, 1};
const Shape kBatch = {32, 96, 56, 3, 1};

const Benchmark kPlanar("depthwise_conv", Depthwise<kForward, kNchw>,
                        {kThree, kFive, kStrided, kSmallPlanes, kBatch});
const Benchmark kLast("depthwise_conv_nhwc", Depthwise<kForward, kNhwc>, {kThree, kBatch});
const Benchmark kPlanarDx("depthwise_conv_input_grad", Depthwise<kInputGrad, kNchw>,
                          {kThree, kStrided});
const Benchmark kLastDx("depthwise_conv_input_grad_nhwc", Depthwise<kInputGrad, kNhwc>, {kStrided});
const Benchmark kPlanarDw("depthwise_conv_filter_grad", Depthwise<kFilterGrad, kNchw>, {kThree});
const Benchmark kLastDw("depthwise_conv_filter_grad_nhwc", Depthwise<kFilterGrad, kNhwc>, {kThree});

}  // namespace
}  // namespace scull::bench
