#include "paddle/fluid/operators/math/conv_chain.h"

#include <algorithm>
#include <cmath>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using math::ChainLayer;
using math::Nonlinearity;
using Kind = ChainLayer::Kind;
using Axes = std::array<ChainLayer::Axis, 2>;

constexpr DataType kF32 = DataType::kFloat32;
// Filters are scaled so that sums stay near 1. Winograd's error is the larger.
constexpr Bound kBound = {.relative = 8, .absolute = 48};

struct Layer {
  ChainLayer options;
  Array filter, bias, slope;
};

Layer MakeLayer(Random& random, Kind kind, const Shape& filter, Axes axes = {},
                Nonlinearity nonlinearity = Nonlinearity::kNone) {
  const int64_t outs = filter[kind == Kind::kTransposed ? 1 : 0];
  const double size = std::sqrt(static_cast<double>(outs) / static_cast<double>(filter.numel()));
  const bool plain = nonlinearity == Nonlinearity::kNone;
  return {{.kind = kind,
           .axes = axes,
           .nonlinearity = nonlinearity,
           .low = -0.25F,
           .high = 0.5F,
           .scale = plain ? 1 : 1.5F,
           .shift = plain ? 0 : -0.25F},
          random.Values(kF32, filter, -size, size),
          random.Values(kF32, {outs}),
          random.Values(kF32, {outs})};
}

Axes Padded(int64_t padding, int64_t down = 1, int64_t across = 1) {
  return {{{down, 1, padding, padding}, {across, 1, padding, padding}}};
}

int64_t Index(const Shape& shape, int64_t a, int64_t b, int64_t c, int64_t d) {
  return ((a * shape[1] + b) * shape[2] + c) * shape[3] + d;
}

Array Generate(const Shape& shape,
               const std::function<double(int64_t, int64_t, int64_t, int64_t)>& element) {
  Array out(kF32, shape);
  for (int64_t i = 0; i < out.size(); ++i) {
    out[i] = element(i / shape.Product(1, 4), i / shape.Product(2, 4) % shape[1],
                     i / shape[3] % shape[2], i % shape[3]);
  }
  return out;
}

double Finish(const Layer& layer, int64_t channel, double x) {
  const ChainLayer& options = layer.options;
  const double sigmoid = 1 / (1 + std::exp(-x));
  const double results[] = {x,
                            std::clamp<double>(x, options.low, options.high),
                            x * std::clamp(x + 3, 0.0, 6.0) / 6,
                            x > 0 ? x : layer.slope[channel] * x,
                            sigmoid,
                            x * sigmoid};
  return options.scale * results[static_cast<int>(options.nonlinearity)] + options.shift;
}

Array Reference(const Layer& layer, const Array& x, const Array* residual) {
  const Shape& f = layer.filter.shape;
  if (layer.options.kind == Kind::kTransposed) {
    const Shape shape = {x.shape[0], x.shape[1] * f[2], x.shape[2] * f[3], f[1]};
    return Generate(shape, [&](int64_t n, int64_t row, int64_t column, int64_t out) {
      double sum = layer.bias[out];
      for (int64_t in = 0; in < f[0]; ++in) {
        sum += x[Index(x.shape, n, row / f[2], column / f[3], in)] *
               layer.filter[Index(f, in, out, row % f[2], column % f[3])];
      }
      return Finish(layer, out, sum);
    });
  }
  Axes axes = layer.options.axes;
  Shape shape = {x.shape[0], 0, 0, f[0]};
  for (int i = 0; i < 2; ++i) {
    const int64_t in = x.shape[1 + i];
    const int64_t reach = (f[2 + i] - 1) * axes[i].dilation + 1;
    if (layer.options.same_padding) {
      const int64_t total =
          std::max<int64_t>((in - 1) / axes[i].stride * axes[i].stride + reach - in, 0);
      axes[i].before = total / 2;
      axes[i].after = total - total / 2;
    }
    shape[1 + i] = (in + axes[i].before + axes[i].after - reach) / axes[i].stride + 1;
  }
  return Generate(shape, [&](int64_t n, int64_t row, int64_t column, int64_t out) {
    double sum = layer.bias[out];
    for (int64_t tap = 0; tap < f[2] * f[3]; ++tap) {
      const int64_t y = row * axes[0].stride - axes[0].before + tap / f[3] * axes[0].dilation;
      const int64_t z = column * axes[1].stride - axes[1].before + tap % f[3] * axes[1].dilation;
      if (y < 0 || y >= x.shape[1] || z < 0 || z >= x.shape[2]) continue;
      for (int64_t in = 0; in < f[1]; ++in) {
        sum += x[Index(x.shape, n, y, z, layer.options.kind == Kind::kDepthwise ? out : in)] *
               layer.filter[Index(f, out, in, 0, tap)];
      }
    }
    if (residual != nullptr) sum += (*residual)[Index(shape, n, row, column, out)];
    return Finish(layer, out, sum);
  });
}

math::ConvChainFunctor Pack(const Device& device, const std::vector<Layer>& layers) {
  std::vector<ChainLayer> packed;
  for (const Layer& layer : layers) {
    ChainLayer& options = packed.emplace_back(layer.options);
    options.filter = device.Input(layer.filter);
    options.bias = device.Input(layer.bias);
    options.slope = device.Input(layer.slope);
  }
  return {device.context(), packed};
}

Array Means(const Array& x) {
  const int64_t pixels = x.shape.Product(1, 3);
  return Generate({x.shape[0], 1, 1, x.shape[3]}, [&](int64_t n, int64_t, int64_t, int64_t c) {
    double sum = 0;
    for (int64_t i = 0; i < pixels; ++i) sum += x[Index(x.shape, n, 0, i, c)];
    return sum / static_cast<double>(pixels);
  });
}

void Check(const Array& x, const std::vector<Layer>& layers, bool with_residual = false) {
  SCOPED_TRACE(ToString(x.shape) + " by " + ToString(layers[0].filter.shape));
  Array before = x;
  for (size_t i = 0; i + 1 < layers.size(); ++i) before = Reference(layers[i], before, nullptr);
  Array want = Reference(layers.back(), before, nullptr);
  const Array residual = Random(5).Values(kF32, want.shape);
  if (with_residual) want = Reference(layers.back(), before, &residual);
  const Array want_mean = Means(want);
  OnEveryDevice([&](Device& device) {
    const Tensor image = device.Input(x);
    const Tensor added = device.Input(residual);
    const math::ImageTerm input[] = {{&image}};
    Tensor out = device.Output(want);
    Tensor mean = device.Output(want_mean);
    Pack(device, layers)(device.context(), input, with_residual ? &added : nullptr, &out, &mean);
    device.Expect(out, want, kBound);
    device.Expect(mean, want_mean, kBound);
  });
}

TEST(ConvChain, PointwiseLayersOfEveryTileAndNonlinearity) {
  Random random;
  int kind = 0;
  for (const int64_t outs : {1, 7, 16, 24, 40, 64, 70, 113}) {
    const auto nonlinearity = static_cast<Nonlinearity>(kind++ % 6);
    for (const int64_t ins : {5, 6}) {
      Check(random.Values(kF32, {2, 3, 1 + outs % 9, ins}, -4, 4),
            {MakeLayer(random, Kind::kDense, {outs, ins, 1, 1}, {}, nonlinearity)}, outs % 2 == 0);
    }
  }
}

TEST(ConvChain, WindowsOfEveryGeometry) {
  struct Geometry {
    int64_t height, width;
    Axes axes;
  };
  const Geometry geometries[] = {
      {3, 3, Padded(1)},       {3, 3, Padded(1, 2, 2)}, {5, 5, Padded(2, 2, 1)},
      {5, 5, Padded(2, 1, 2)}, {3, 3, Padded(0)},       {1, 1, Padded(0, 3, 2)},
      {1, 1, Padded(2)},       {1, 3, Padded(4)},       {2, 4, {{{2, 3, 0, 2}, {3, 2, 3, 1}}}}};
  Random random;
  for (const Geometry& geometry : geometries) {
    for (const Kind kind : {Kind::kDense, Kind::kDepthwise}) {
      const int64_t ins = kind == Kind::kDense ? 3 : 19;
      const Shape filter = {19, kind == Kind::kDense ? 3 : 1, geometry.height, geometry.width};
      Layer layer = MakeLayer(random, kind, filter, geometry.axes, Nonlinearity::kLeaky);
      Check(random.Values(kF32, {1, 7, 37, ins}), {layer});
      layer.options.same_padding = true;
      Check(random.Values(kF32, {3, 1, 2, ins}), {layer});
    }
  }
}

TEST(ConvChain, WinogradTilesThatOverhang) {
  Random random;
  for (const int64_t padding : {0, 1}) {
    const Layer layer =
        MakeLayer(random, Kind::kDense, {18, 10, 3, 3}, Padded(padding), Nonlinearity::kHardSwish);
    Check(random.Values(kF32, {1, 14, 71, 10}), {layer}, padding == 1);
    Check(random.Values(kF32, {2, 33, 9, 10}), {layer});
  }
}

TEST(ConvChain, NonFiniteInputsReachOnlyTheirWindows) {
  Random random;
  Array x = random.Values(kF32, {1, 16, 16, 8});
  x[Index(x.shape, 0, 3, 4, 2)] = NAN;
  x[Index(x.shape, 0, 13, 9, 7)] = INFINITY;
  Check(x, {MakeLayer(random, Kind::kDense, {8, 8, 3, 3}, Padded(1), Nonlinearity::kClamp)});
  Check(x, {MakeLayer(random, Kind::kDepthwise, {8, 1, 3, 3}, Padded(1))});
}

TEST(ConvChain, RowsFlowThroughManyLayers) {
  Random random;
  const std::vector<Layer> layers = {
      MakeLayer(random, Kind::kDense, {8, 3, 3, 3}, Padded(1, 2, 1), Nonlinearity::kSwish),
      MakeLayer(random, Kind::kDense, {9, 8, 3, 3}, Padded(1), Nonlinearity::kSigmoid),
      MakeLayer(random, Kind::kDepthwise, {9, 1, 5, 5}, Padded(2, 2, 2), Nonlinearity::kClamp),
      MakeLayer(random, Kind::kTransposed, {9, 3, 2, 3}, Padded(0, 2, 3), Nonlinearity::kLeaky),
      MakeLayer(random, Kind::kTransposed, {3, 1, 2, 1}, Padded(0, 2, 1), Nonlinearity::kSigmoid),
      MakeLayer(random, Kind::kDense, {2, 1, 3, 2}, Padded(1, 4, 1))};
  Check(random.Values(kF32, {1, 150, 22, 3}), layers, true);
  Check(random.Values(kF32, {3, 9, 5, 3}), layers);
  Check(random.Values(kF32, {0, 9, 5, 3}), layers);
}

TEST(ConvChain, StoresWhatWouldOverflowTheCache) {
  Random random;
  const int64_t width = L2CacheBytes() / 1024;
  const Layer layer = MakeLayer(random, Kind::kDepthwise, {32, 1, 3, 1}, Padded(1));
  Check(random.Values(kF32, {2, 2, width, 32}), {layer, layer, layer});
}

TEST(ConvChain, PutsItsInputTogether) {
  Random random;
  const Array small = random.Values(kF32, {2, 3, 7, 5});
  const Array gate = random.Values(kF32, {2, 1, 1, 5});
  const Array row = random.Values(kF32, {1, 1, 21, 5});
  const Array full = random.Values(kF32, {2, 6, 21, 18});
  const Array want = Generate({2, 6, 21, 23}, [&](int64_t n, int64_t y, int64_t x, int64_t c) {
    if (c >= 5) return full[Index(full.shape, n, y, x, c - 5)];
    return small[Index(small.shape, n, y / 2, x / 3, c)] * (gate[n * 5 + c] + 1) + row[x * 5 + c];
  });
  const Layer layer = MakeLayer(random, Kind::kDense, {4, 23, 3, 3}, Padded(1));
  const Array convolved = Reference(layer, want, nullptr);
  OnEveryDevice([&](Device& device) {
    const Tensor in[] = {device.Input(small), device.Input(gate), device.Input(row),
                         device.Input(full)};
    const math::ImageTerm input[] = {
        {&in[0], &in[1], 1, {2, 3}}, {.image = &in[2], .adds = true}, {&in[3]}};
    Tensor out = device.Output(want);
    Pack(device, {})(device.context(), input, nullptr, &out);
    device.Expect(out, want, {.relative = 2, .absolute = 2});
    out = device.Output(convolved);
    Pack(device, {layer})(device.context(), input, nullptr, &out);
    device.Expect(out, convolved, kBound);
  });
}

TEST(ConvChain, ReadsPlanarImages) {
  for (const int64_t channels : {1, 3}) {
    const Array x = Random().Values(kF32, {2, channels, 4, 35});
    const Array want = Generate(
        {2, 4, 35, channels},
        [&](int64_t n, int64_t y, int64_t z, int64_t c) { return x[Index(x.shape, n, c, y, z)]; });
    OnEveryDevice([&](Device& device) {
      const Tensor image = device.Input(x);
      const math::ImageTerm input[] = {{.image = &image, .planar = true}};
      Tensor out = device.Output(want);
      Pack(device, {})(device.context(), input, nullptr, &out);
      device.Expect(out, want);
    });
  }
}

TEST(ConvChain, DoesNotWalkTheRowsOfAnEmptyImage) {
  const CpuContext cpu(1);
  const Tensor image(kF32, {1, int64_t{1} << 50, 0, 1});
  const math::ImageTerm input[] = {{&image}};
  Tensor out;
  Tensor mean;
  math::ConvChainFunctor(cpu, {})(cpu, input, nullptr, &out, &mean);
  EXPECT_EQ(out.shape(), image.shape());
  EXPECT_TRUE(std::isnan(mean.values<float>()[0]));
}

TEST(ConvChain, NamesWhatIsWrong) {
  Random random;
  const Layer layer = MakeLayer(random, Kind::kDense, {4, 3, 3, 3});
  OnEveryDevice([&](Device& device) {
    const auto run = [&](const Shape& first, const Shape& second) {
      const Tensor a = device.Input(Array(kF32, first));
      const Tensor b = device.Input(Array(kF32, second));
      const math::ImageTerm input[] = {{&a}, {&b}};
      Tensor out;
      Pack(device, {layer})(device.context(), input, nullptr, &out);
    };
    device.ExpectError({"takes 3 channels", "has 4"}, [&] { run({1, 5, 5, 2}, {1, 5, 5, 2}); });
    device.ExpectError({"spans 3", "size of 2"}, [&] { run({1, 2, 5, 2}, {1, 2, 5, 1}); });
    device.ExpectError({"do not go together"}, [&] { run({1, 5, 5, 2}, {1, 1, 5, 1}); });
    for (const int64_t stride : {int64_t{0}, INT64_MIN}) {
      device.ExpectError({"stride"}, [&] {
        Pack(device, {MakeLayer(random, Kind::kDense, {1, 1, 1, 1}, Padded(0, stride))});
      });
    }
  });
}

}  // namespace
}  // namespace scull::test
