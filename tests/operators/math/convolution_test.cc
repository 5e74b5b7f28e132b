#include <limits>

#include "tests/operators/math/convolution_reference.h"

namespace scull::test {
namespace {

using enum DataType;
using math::ConvolutionOptions;
using math::WindowSlide;

constexpr WindowSlide kSame = {1, 1, 1, 1};

struct Case {
  Shape x;  // as for kNchw
  Shape filter;
  std::array<WindowSlide, 3> axes;
  int64_t groups = 1;
};

ConvolutionSample Sample(const Case& c, math::ImageLayout layout, DataType dtype = kFloat32) {
  return {{c.axes, c.groups, layout}, c.x, c.filter, dtype};
}

void Check(const ConvolutionSample& sample, Bound bound = {}) {
  SCOPED_TRACE(fmt::format("{} by {}", sample.x.shape, sample.filter.shape));
  OnEveryDevice([&](Device& device) {
    const auto input_grad = [&](const Tensor& dy, const Tensor& filter, const Tensor& x,
                                Tensor* dx) {
      math::ConvolutionInputGradFunctor<Context>{sample.options}(device.context(), dy, filter,
                                                                 x.shape(), dx);
    };
    sample.Expect(device, math::ConvolutionFunctor<Context>(sample.options), input_grad,
                  math::ConvolutionFilterGradFunctor<Context>(sample.options), bound);
  });
}

TEST(Convolution, MatchesReference) {
  const Case cases[] = {
      {{2, 3, 5, 7}, {5, 3, 3, 3}, {kSame, kSame}},
      {{2, 18, 3, 7}, {19, 18, 1, 1}},
      {{3, 4, 2, 3}, {6, 2, 1, 1}, {}, 2},
      {{1, 6, 7, 9}, {3, 2, 2, 3}, {{{2, 1, 1, 0}, {1, 2, 2, 1}}}, 3},
      {{1, 2, 2, 2}, {2, 2, 5, 5}, {{{1, 1, 2, 2}, {1, 1, 4, 3}}}},
      {{1, 2, 7, 8}, {1, 2, 1, 2}, {{{3, 1, 0, -1}, {2, 3, 0, -3}}}},
      {{1, 17, 1, 1}, {2, 17, 1, 1}, {kSame, kSame}},
      {{2, 4, 3, 4, 5}, {2, 2, 2, 3, 2}, {{{1, 2, 1, 1}, kSame, {2, 1, 0, 1}}}, 2},
      {{1, 20, 2, 3, 4}, {2, 20, 3, 1, 2}, {{kSame, {}, {1, 3, 0, 3}}}},
      {{0, 2, 3, 3}, {2, 2, 2, 2}},
      {{1, 0, 3, 3}, {2, 0, 2, 2}},
      {{1, 2, 3, 3}, {0, 2, 2, 2}},
  };
  for (const Case& c : cases) {
    for (const auto layout : kImageLayouts) Check(Sample(c, layout));
  }
}

TEST(Convolution, TakesEveryType) {
  for (const DataType dtype : kFloatAndHalfTypes) {
    for (const auto layout : kImageLayouts) {
      Check(Sample({{2, 2, 3, 4}, {3, 2, 2, 2}, {kSame}}, layout, dtype));
    }
  }
}

// Bands start in the middle of lines, and add to the same pixels as their neighbours.
TEST(Convolution, CutsLargeImagesIntoBands) {
  for (const auto layout : kImageLayouts) {
    Check(Sample({{1, 1, 41, 43}, {1, 1, 3, 2}, {kSame, kSame}}, layout));
  }
}

TEST(Convolution, GradientsMatchCentralDifferences) {
  for (const auto layout : kImageLayouts) {
    ConvolutionSample sample =
        Sample({{2, 4, 4, 3}, {2, 2, 3, 2}, {{{2, 1, 1, 2}, kSame}}, 2}, layout, kFloat64);
    sample.Differentiate();
    Check(sample, kGradientBound);
  }
}

TEST(Convolution, KeepsNanToItsWindows) {
  for (const auto layout : kImageLayouts) {
    ConvolutionSample sample = Sample({{1, 2, 4, 5}, {2, 2, 3, 3}, {kSame, kSame}}, layout);
    sample.x[sample.input.Index(0, 1, 9)] = std::numeric_limits<double>::quiet_NaN();
    sample.Compute();
    Check(sample);
  }
}

TEST(Convolution, GivesTheShapeOfItsTranspose) {
  const ConvolutionOptions options = {{{{2, 1, 1, 0}, {3, 2, 0, -1}}}, 2, math::ImageLayout::kNhwc};
  EXPECT_EQ(math::TransposedConvolutionShape(options, {5, 4, 3, 6}, {6, 4, 3, 2}),
            Shape({5, 8, 10, 8}));
  ExpectError({"needs 6 input channels"}, [&] {
    math::TransposedConvolutionShape(options, {5, 4, 3, 2}, {6, 4, 3, 2});
  });
}

TEST(Convolution, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Tensor x = device.Input({kFloat32, {1, 4, 3, 3}});
    Tensor y;
    const auto expect = [&](const char* words, const ConvolutionOptions& options,
                            const Shape& filter) {
      device.ExpectError({"convolution", words}, [&] {
        math::ConvolutionFunctor<Context>{options}(device.context(), x,
                                                   device.Input({kFloat32, filter}), &y);
      });
    };
    expect("needs 3 input channels", {}, {2, 3, 1, 1});
    expect("must fit", {}, {2, 4, 1, 4});
    expect("rank", {}, {2, 4, 1});
    expect("groups", {.groups = 0}, {2, 4, 1, 1});
    expect("groups", {.groups = 2}, {3, 2, 1, 1});
    expect("stride", {.axes = {{{.stride = 0}}}}, {2, 4, 1, 1});
    device.ExpectError({"dy", "[1, 4, 2, 2]"}, [&] {
      math::ConvolutionFilterGradFunctor<Context>{ConvolutionOptions()}(device.context(), x, x,
                                                                        {4, 4, 2, 2}, &y);
    });
  });
}

}  // namespace
}  // namespace scull::test
