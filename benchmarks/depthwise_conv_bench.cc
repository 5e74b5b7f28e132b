#include "paddle/fluid/operators/math/depthwise_conv.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

using enum math::ImageLayout;

enum Step { kForward, kInputGrad, kFilterGrad };

// Shapes are N x C x side x kernel x stride, with a padding of half the kernel.
template <Step kStep, math::ImageLayout kLayout>
void Depthwise(State& state, const Shape& shape) {
  const math::WindowSlide slide = {shape[4], 1, shape[3] / 2, shape[3] / 2};
  const math::DepthwiseConvOptions options = {{slide, slide}, kLayout};
  Tensor x = RandomTensor(kLayout == kNchw ? Shape{shape[0], shape[1], shape[2], shape[2]}
                                           : Shape{shape[0], shape[2], shape[2], shape[1]});
  Tensor filter = RandomTensor({shape[1], 1, shape[3], shape[3]});
  Tensor y;
  const math::DepthwiseConvFunctor<Context> forward(options);
  const math::DepthwiseConvInputGradFunctor<Context> input_grad(options);
  const math::DepthwiseConvFilterGradFunctor<Context> filter_grad(options);
  forward(context(), x, filter, &y);
  const Work work = {2 * y.numel() * shape[3] * shape[3], x.bytes() + y.bytes()};
  Measure(state, work, [&] {
    if (kStep == kForward) forward(context(), x, filter, &y);
    if (kStep == kInputGrad) input_grad(context(), y, filter, x.shape(), &x);
    if (kStep == kFilterGrad) filter_grad(context(), x, y, filter.shape(), &filter);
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
