// Each case is one image, so that offsets pass the mark within it and not only between images.
#include <algorithm>

#include "paddle/fluid/operators/math/conv_chain.h"
#include "paddle/fluid/operators/math/convolution.h"
#include "paddle/fluid/operators/math/depthwise_conv.h"
#include "paddle/fluid/operators/math/pooling.h"
#include "tests/harness/device.h"
#include "tests/large/large.h"

namespace scull::test {
namespace {

using namespace math;  // NOLINT(google-build-using-namespace)

constexpr ImageLayout kLayouts[] = {ImageLayout::kNchw, ImageLayout::kNhwc};

struct Image {
  struct Position {
    int64_t channel, y, x;
  };

  bool planar() const { return layout == ImageLayout::kNchw; }
  Shape shape() const {
    return planar() ? Shape{1, channels, height, width} : Shape{1, height, width, channels};
  }
  Position Locate(int64_t i) const {
    const int64_t pixel = planar() ? i % (height * width) : i / channels;
    return {planar() ? i / (height * width) : i % channels, pixel / width, pixel % width};
  }
  // The pattern, and zeros around it.
  double At(int64_t channel, int64_t y, int64_t x) const {
    if (y < 0 || y >= height || x < 0 || x >= width) return 0;
    const int64_t pixel = y * width + x;
    return Pattern(planar() ? channel * height * width + pixel : pixel * channels + channel);
  }
  Image Strided(int64_t outputs, int64_t stride) const {
    return {layout, outputs, height / stride, width / stride};
  }

  ImageLayout layout;
  int64_t channels, height, width;
};

// Planar, its last channel starts at the mark.
Image Large(ImageLayout layout) {
  return layout == ImageLayout::kNchw ? Image{layout, 129, 4096, 4096}
                                      : Image{layout, 16, 129 * 256, 4096};
}

constexpr WindowSlide PaddedByOne(int64_t stride) { return {stride, 1, 1, 1}; }

// With a filter of Patterned({out.channels, in.channels / groups, 3, 3}), padded by one.
ClosedForm Convolved(const Image& in, const Image& out, int64_t groups = 1) {
  return [=](int64_t i) {
    const Image::Position at = out.Locate(i);
    const int64_t stride = in.width / out.width;
    const int64_t channels = in.channels / groups;
    const int64_t first = at.channel / (out.channels / groups) * channels;
    return Sum(channels * 9, [&](int64_t k) {
      return Pattern(at.channel * channels * 9 + k) *
             in.At(first + k / 9, at.y * stride + k / 3 % 3 - 1, at.x * stride + k % 3 - 1);
    });
  };
}

// By windows of 2 x 2.
ClosedForm MaxPooled(const Image& in) {
  return [=](int64_t i) {
    const auto [c, y, x] = in.Strided(in.channels, 2).Locate(i);
    return std::max({in.At(c, 2 * y, 2 * x), in.At(c, 2 * y, 2 * x + 1), in.At(c, 2 * y + 1, 2 * x),
                     in.At(c, 2 * y + 1, 2 * x + 1)});
  };
}

TEST_F(Functors, Convolution) {
  const auto check = [&](const Image& in, const Image& out) {
    const WindowSlide slide = PaddedByOne(in.width / out.width);
    Tensor y = Output(out.shape());
    ConvolutionFunctor<CpuContext>({.axes = {slide, slide}, .layout = in.layout})(
        cpu_, Input(in.shape()), Patterned({out.channels, in.channels, 3, 3}), &y);
    ExpectElements(y, Convolved(in, out));
  };
  for (const ImageLayout layout : kLayouts) {
    const Image large = Large(layout);
    check(large, large.Strided(2, 4));
    check(large.Strided(1, 1), large);
  }
}

TEST_F(Functors, DepthwiseConvolution) {
  for (const ImageLayout layout : kLayouts) {
    const Image image = Large(layout);
    Tensor y = Output(image.shape());
    DepthwiseConvFunctor<CpuContext>({{PaddedByOne(1), PaddedByOne(1)}, layout})(
        cpu_, Input(image.shape()), Patterned({image.channels, 1, 3, 3}), &y);
    ExpectElements(y, Convolved(image, image, image.channels));
  }
}

TEST_F(Functors, ConvChain) {
  const auto run = [&](const ChainLayer& layer, const Image& in, const Image& out) {
    const Tensor x = Input(in.shape());
    const ImageTerm term = {.image = &x, .planar = in.planar()};
    Tensor y = Output(out.shape());
    ConvChainFunctor(cpu_, {&layer, 1})(cpu_, {&term, 1}, nullptr, &y);
    return y;
  };
  const auto convolve = [&](const Image& in, const Image& out, int64_t groups, double tolerance) {
    const ChainLayer::Axis axis = {.stride = in.width / out.width, .before = 1, .after = 1};
    const ChainLayer layer = {
        .kind = groups == 1 ? ChainLayer::Kind::kDense : ChainLayer::Kind::kDepthwise,
        .filter = Patterned({out.channels, in.channels / groups, 3, 3}),
        .axes = {axis, axis}};
    ExpectElements(run(layer, in, out), Convolved(in, out, groups), tolerance);
  };
  const Image image = Large(ImageLayout::kNhwc);
  convolve(image, image, 1, 1e-3);  // may be Winograd's
  convolve(image, image, image.channels, 0);
  convolve(Large(ImageLayout::kNchw), {ImageLayout::kNhwc, 2, 1024, 1024}, 1, 0);

  const ChainLayer pool = {
      .kind = ChainLayer::Kind::kMaxPool, .window = {2, 2}, .axes = {{{2}, {2}}}};
  ExpectElements(run(pool, image, image.Strided(image.channels, 2)), MaxPooled(image));
}

TEST_F(Functors, Pooling) {
  for (const ImageLayout layout : kLayouts) {
    const Image image = Large(layout);
    Tensor y = Output(image.Strided(image.channels, 2).shape());
    PoolFunctor<CpuContext>({.kernel = {2, 2}, .stride = {2, 2}, .layout = layout})(
        cpu_, Input(image.shape()), &y);
    ExpectElements(y, MaxPooled(image));
  }
}

TEST_F(Functors, AChannelPastTheMarkIsRefused) {
  const Tensor x = Input({1, 1, kCount / 4096, 4096});
  Tensor y;
  ExpectError({"pixels", "2147483647"}, [&] {
    ConvolutionFunctor<CpuContext>({})(cpu_, x, Patterned({1, 1, 1, 1}), &y);
  });
  ExpectError({"pixels", "2147483647"}, [&] {
    PoolFunctor<CpuContext>({.kernel = {2, 2}})(cpu_, x, &y);
  });
}

}  // namespace
}  // namespace scull::test
