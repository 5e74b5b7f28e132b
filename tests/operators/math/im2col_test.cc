#include "paddle/fluid/operators/math/im2col.h"

#include <cmath>
#include <optional>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using math::ColumnFormat;
using math::Im2ColOptions;
using math::ImageLayout;
using Im2Col = math::Im2ColFunctor<Context>;
using Col2Im = math::Col2ImFunctor<Context>;

struct Case {
  Shape nchw;
  Im2ColOptions options;
  std::optional<Array> sizes;

  Shape shape() const {
    return options.layout == ImageLayout::kNchw ? nchw : Shape{nchw[0], nchw[2], nchw[3], nchw[1]};
  }
};

int64_t Windows(double padded, int64_t kernel, int64_t stride, int64_t dilation) {
  return std::max<int64_t>(std::floor((padded - dilation * (kernel - 1) - 1) / stride) + 1, 0);
}

Im2ColOptions::Pair WindowsOf(const Case& test, int64_t image) {
  const Im2ColOptions& o = test.options;
  double height = test.nchw[2];
  double width = test.nchw[3];
  if (test.sizes) {
    height = std::ceil(std::floor((*test.sizes)(image, 0)) / o.size_divisor.height);
    width = std::ceil(std::floor((*test.sizes)(image, 1)) / o.size_divisor.width);
  }
  return {Windows(height + o.padding.top + o.padding.bottom, o.kernel.height, o.stride.height,
                  o.dilation.height),
          Windows(width + o.padding.left + o.padding.right, o.kernel.width, o.stride.width,
                  o.dilation.width)};
}

// For each element of the columns, the index of the pixel that it reads, or -1.
Array Sources(const Case& test) {
  const Im2ColOptions& o = test.options;
  const int64_t count = test.nchw[0], channels = test.nchw[1];
  const int64_t height = test.nchw[2], width = test.nchw[3];
  const int64_t taps = o.kernel.height * o.kernel.width;
  const int64_t size = channels * taps;
  const bool rows = o.format == ColumnFormat::kOcf;
  std::vector<double> sources;
  std::vector<int64_t> lengths;
  for (int64_t n = 0; n < count; ++n) {
    const auto [down, across] = WindowsOf(test, n);
    lengths.push_back(down * across);
    for (int64_t i = 0; i < size * down * across; ++i) {
      const int64_t window = rows ? i / size : i % (down * across);
      const int64_t element = rows ? i % size : i / (down * across);
      const int64_t c = element / taps;
      const int64_t y = window / across * o.stride.height - o.padding.top +
                        element % taps / o.kernel.width * o.dilation.height;
      const int64_t x = window % across * o.stride.width - o.padding.left +
                        element % o.kernel.width * o.dilation.width;
      const int64_t pixel = o.layout == ImageLayout::kNchw
                                ? ((n * channels + c) * height + y) * width + x
                                : ((n * height + y) * width + x) * channels + c;
      sources.push_back(y >= 0 && y < height && x >= 0 && x < width ? pixel : -1);
    }
  }
  const Lod lod = LodOfLengths(lengths);
  if (rows) return {DataType::kFloat64, {lod[0].back(), size}, sources, lod};
  const auto [down, across] = WindowsOf(test, 0);
  return {DataType::kFloat64, {count, size, down * across}, sources};
}

Array Reference(const Array& sources, const Array& images) {
  Array columns(images.dtype, sources.shape, sources.lod);
  for (int64_t i = 0; i < columns.size(); ++i) columns[i] = sources[i] < 0 ? 0 : images[sources[i]];
  return columns;
}

// Small integers have exact sums in every type, so both directions must be exact.
void ExpectBothWays(const Case& test, DataType dtype) {
  SCOPED_TRACE(fmt::format("{}{}, format {}", dtype, test.shape(), int(test.options.format)));
  Random random;
  const Array sources = Sources(test);
  const Array images = random.Values(dtype, test.shape());
  const Array columns = Reference(sources, images);
  Array terms = random.Values(DataType::kInt32, sources.shape, -9, 10);
  terms.dtype = dtype;
  Array sums(dtype, test.shape());
  for (int64_t i = 0; i < terms.size(); ++i) {
    if (sources[i] >= 0) sums[sources[i]] += terms[i];
  }
  OnEveryDevice([&](Device& device) {
    const Tensor real = test.sizes ? device.Input(*test.sizes) : Tensor();
    const Tensor* sizes = test.sizes ? &real : nullptr;
    Tensor out = device.Output(columns);
    Im2Col{test.options}(device.context(), device.Input(images), sizes, &out);
    device.Expect(out, columns);
    out = device.Output(sums);
    Col2Im{test.options}(device.context(), device.Input(terms), test.shape(), sizes, &out);
    device.Expect(out, sums);
  });
}

void ForEachArrangement(Case test, const std::function<void(const Case&)>& body) {
  for (const ImageLayout layout : {ImageLayout::kNchw, ImageLayout::kNhwc}) {
    for (const ColumnFormat format : {ColumnFormat::kOcf, ColumnFormat::kCfo}) {
      test.options.layout = layout;
      test.options.format = format;
      if (!test.sizes || format == ColumnFormat::kOcf) body(test);
    }
  }
}

void ExpectEveryArrangement(const Case& test, DataType dtype = DataType::kFloat32) {
  ForEachArrangement(test, [&](const Case& arranged) { ExpectBothWays(arranged, dtype); });
}

const Case kUneven = {
    {2, 3, 6, 7},
    {.kernel = {3, 2}, .stride = {2, 3}, .dilation = {2, 3}, .padding = {1, 0, 2, 3}}};

TEST(Im2Col, MatchesReferenceInEveryType) {
  for (const DataType dtype : kFloatAndHalfTypes) {
    ExpectEveryArrangement({{2, 4, 4, 6}, {.kernel = {3, 2}, .padding = {1, 1, 1, 0}}}, dtype);
    ExpectEveryArrangement(kUneven, dtype);
  }
}

TEST(Im2Col, MatchesReferenceForAnyWindow) {
  const Case cases[] = {
      {{1, 5, 3, 4}, {}},
      {{1, 2, 4, 31}, {.kernel = {3, 3}}},
      {{2, 1, 3, 4}, {.kernel = {3, 4}}},
      {{1, 2, 7, 9}, {.kernel = {2, 2}, .stride = {3, 4}}},         // some pixels are never read
      {{1, 2, 2, 1}, {.kernel = {2, 5}, .padding = {3, 4, 3, 4}}},  // some taps read only padding
      {{1, 2, 6, 6}, {.kernel = {2, 2}, .stride = {2, 2}, .dilation = {2, 2}}},
      {{1, 70, 2, 2}, {.kernel = {2, 2}, .padding = {1, 0, 0, 1}}},
      {{1, 1, 67, 65}, {.kernel = {2, 1}, .padding = {1, 0, 0, 0}}},  // more than one band
  };
  for (const Case& test : cases) ExpectEveryArrangement(test);
}

TEST(Im2Col, MatchesReferenceForEveryMixOfStrideAndDilation) {
  for (const int64_t stride : {1, 2, 3, 4}) {
    for (const int64_t dilation : {1, 2, 3}) {
      ExpectEveryArrangement({{1, 1, 9, 8},
                              {.kernel = {4, 3},
                               .stride = {stride, 5 - stride},
                               .dilation = {dilation, dilation},
                               .padding = {2, 3, 4, 1}}});
    }
  }
}

TEST(Im2Col, ReadsEverySecondPixelAtAnyWidth) {
  for (const DataType dtype : kFloatTypes) {
    for (const int64_t width : {5, 9, 17, 33, 70}) {
      ExpectBothWays(
          {{1, 1, 2, width}, {.kernel = {1, 3}, .stride = {1, 2}, .padding = {0, 1, 0, 1}}}, dtype);
    }
  }
}

TEST(Im2Col, TakesEmptyTensors) {
  for (const Shape& nchw : {Shape{0, 2, 3, 3}, Shape{2, 0, 3, 3}, Shape{1, 2, 0, 3}}) {
    ExpectEveryArrangement({nchw, {.kernel = {2, 2}, .padding = {1, 1, 1, 1}}});
  }
}

TEST(Im2Col, GivesEachImageTheWindowsOfItsRealSize) {
  const Im2ColOptions options = {.kernel = {2, 3}, .padding = {0, 1, 0, 0}, .size_divisor = {2, 3}};
  for (const DataType dtype : {DataType::kFloat32, DataType::kInt64}) {
    // The whole image, no windows, a part, and more than the whole.
    ExpectEveryArrangement(
        {{4, 2, 4, 5}, options, Array(dtype, {4, 2}, {8, 15, 2, 9, 5, 6.5, 11, 16})});
  }
  ExpectEveryArrangement({{1, 2, 4, 5}, options, Array(DataType::kInt32, {1, 2})});
}

TEST(Im2Col, GradientMatchesCentralDifferences) {
  ForEachArrangement(kUneven, [](const Case& test) {
    Random random;
    const Array sources = Sources(test);
    Array images = random.Values(DataType::kFloat32, test.shape());
    const Array dy = random.Values(images.dtype, sources.shape);
    const Array want = NumericGradient(images, [&] { return Dot(Reference(sources, images), dy); });
    OnEveryDevice([&](Device& device) {
      Tensor dx;
      Col2Im{test.options}(device.context(), device.Input(dy), test.shape(), nullptr, &dx);
      device.Expect(dx, want, {.absolute = 4});
    });
  });
}

TEST(Im2Col, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Tensor images = device.Input({DataType::kFloat32, {1, 2, 3, 4}});
    Tensor out;
    const auto expect = [&](const char* words, const Im2ColOptions& options, const Tensor* sizes) {
      device.ExpectError({words}, [&] { Im2Col{options}(device.context(), images, sizes, &out); });
    };
    expect("a window of 5 x 1 must fit", {.kernel = {3, 1}, .dilation = {2, 1}}, nullptr);
    expect("a stride must be from 1", {.stride = {1, 0}}, nullptr);
    expect("a padding must be from 0", {.padding = {.right = -1}}, nullptr);
    expect("number of windows", {.padding = {1 << 30, 1 << 30, 0, 0}}, nullptr);
    for (const double size : {-1.0, 1e30, std::nan("")}) {
      const Tensor sizes = device.Input({DataType::kFloat32, {1, 2}, {3, size}});
      expect("sizes must be from 0", {.format = ColumnFormat::kOcf}, &sizes);
      expect("sizes must be absent", {}, &sizes);
    }
    device.ExpectError({"rank 4, got [24]"},
                       [&] { Im2Col({})(device.context(), images.Reshape({24}), nullptr, &out); });
    device.ExpectError({"columns must have shape [1, 2, 12]"}, [&] {
      Col2Im({})(device.context(), images, images.shape(), nullptr, &out);
    });
  });
}

}  // namespace
}  // namespace scull::test
