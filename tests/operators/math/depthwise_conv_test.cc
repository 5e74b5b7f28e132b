#include "paddle/fluid/operators/math/depthwise_conv.h"

#include <limits>

#include "tests/operators/math/convolution_reference.h"

namespace scull::test {
namespace {

using enum DataType;
using math::WindowSlide;

constexpr WindowSlide Padded(int64_t pad, int64_t stride = 1) { return {stride, 1, pad, pad}; }

struct Case {
  Shape x;  // as for kNchw
  Shape kernel;
  WindowSlide down;
  WindowSlide across;
  int64_t multiplier = 1;
};

ConvolutionSample Sample(const Case& c, math::ImageLayout layout, DataType dtype = kFloat32) {
  return {{{c.down, c.across}, c.x[1], layout},
          c.x,
          Shape{c.x[1] * c.multiplier, 1}.Append(c.kernel),
          dtype};
}

void Check(const ConvolutionSample& sample, Bound bound = {}) {
  SCOPED_TRACE(fmt::format("{} by {}", sample.x.shape, sample.filter.shape));
  const math::DepthwiseConvOptions options = {
      {sample.options.axes[0], sample.options.axes[1]}, sample.options.layout, sample.relu_before};
  OnEveryDevice([&](Device& device) {
    const auto input_grad = [&](const Tensor& dy, const Tensor& filter, const Tensor& x,
                                Tensor* dx) {
      math::DepthwiseConvInputGradFunctor<Context>{options}(device.context(), dy, filter, x, dx);
    };
    sample.Expect(device, math::DepthwiseConvFunctor<Context>(options), input_grad,
                  math::DepthwiseConvFilterGradFunctor<Context>(options), bound);
  });
}

TEST(DepthwiseConv, MatchesReference) {
  const Case cases[] = {
      {{2, 4, 9, 19}, {3, 3}, Padded(1), Padded(1)},
      {{1, 20, 6, 3}, {5, 5}, Padded(2), Padded(2)},
      {{1, 2, 3, 16}, {7, 2}, Padded(3), Padded(4)},
      {{1, 4, 11, 37}, {5, 3}, Padded(2, 2), Padded(1, 2)},
      {{1, 1, 3, 64}, {3, 1}, Padded(1, 2), {2, 1, 1, -34}},
      {{2, 3, 7, 8}, {2, 3}, {1, 2, 1, 0}, {3, 2, 2, 1}, 2},
      {{1, 2, 6, 7}, {2, 2}, {1, 3, 5, -1}, {1, 2, 0, -2}},
      {{1, 19, 1, 1}, {3, 3}, Padded(1), Padded(1)},
      {{1, 2, 12, 11}, {2, 2}, Padded(0, 9), Padded(1, 10), 3},
      {{1, 1, 2, 2}, {2, 1}, {1, 1 << 30, 1 << 30, 0}, Padded(0)},
      {{0, 2, 3, 3}, {3, 3}, Padded(1), Padded(1)},
  };
  for (const Case& c : cases) {
    for (const auto layout : kImageLayouts) Check(Sample(c, layout));
  }
}

TEST(DepthwiseConv, CutsLargePlanesIntoBands) {
  Check(Sample({{1, 2, 19, 300}, {3, 2}, Padded(2), Padded(1)}, math::ImageLayout::kNchw));
}

TEST(DepthwiseConv, TakesEveryType) {
  for (const DataType dtype : kFloatAndHalfTypes) {
    for (const auto layout : kImageLayouts) {
      Check(Sample({{1, 4, 5, 4}, {3, 3}, Padded(1), Padded(1, 2)}, layout, dtype));
    }
  }
}

TEST(DepthwiseConv, GradientsMatchCentralDifferences) {
  for (const bool relu : {false, true}) {
    ConvolutionSample sample = Sample({{2, 2, 4, 5}, {3, 2}, Padded(1, 2), Padded(1), 2},
                                      kImageLayouts[relu ? 1 : 0], kFloat64);
    sample.relu_before = relu;
    sample.Differentiate();
    Check(sample, kGradientBound);
  }
}

TEST(DepthwiseConv, KeepsNanToItsWindows) {
  for (const auto layout : kImageLayouts) {
    ConvolutionSample sample = Sample({{1, 3, 4, 5}, {3, 3}, Padded(1), Padded(1)}, layout);
    sample.x[sample.input.Index(0, 1, 9)] = std::numeric_limits<double>::quiet_NaN();
    sample.Compute();
    Check(sample);
  }
}

TEST(DepthwiseConv, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Tensor x = device.Input({kFloat32, {1, 2, 3, 3}});
    const Tensor filter = device.Input({kFloat32, {3, 1, 1, 1}});
    Tensor out;
    device.ExpectError({"depthwise_conv", "divisor"}, [&] {
      math::DepthwiseConvFunctor<Context>{math::DepthwiseConvOptions()}(device.context(), x, filter,
                                                                        &out);
    });
    device.ExpectError({"relu_before needs x"}, [&] {
      math::DepthwiseConvInputGradFunctor<Context>({.relu_before = true})(device.context(), x,
                                                                          filter, x.shape(), &out);
    });
  });
}

}  // namespace
}  // namespace scull::test
