#include "paddle/fluid/operators/math/layer_norm.h"

#include <cmath>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using Functor = math::LayerNormFunctor<Context>;
using GradFunctor = math::LayerNormGradFunctor<Context>;

struct Normalized {
  Array y;
  Array mean;
  Array variance;
};

// Over all dimensions but the first. The sums are long double, since they also judge float64.
Normalized Reference(const Array& x, const Array* residual = nullptr, const Array* scale = nullptr,
                     const Array* bias = nullptr) {
  const int64_t rows = x.shape[0];
  const int64_t width = x.shape.Product(1, x.shape.rank());
  Normalized out{{x.dtype, x.shape, x.lod}, {x.dtype, {rows}}, {x.dtype, {rows}}};
  for (int64_t r = 0; r < rows; ++r) {
    const auto z = [&](int64_t c) -> long double {
      return x[r * width + c] + (residual != nullptr ? (*residual)[r * width + c] : 0);
    };
    long double mean = 0;
    long double variance = 0;
    for (int64_t c = 0; c < width; ++c) mean += z(c);
    mean /= width;
    for (int64_t c = 0; c < width; ++c) variance += (z(c) - mean) * (z(c) - mean);
    variance /= width;
    for (int64_t c = 0; c < width; ++c) {
      const auto normal = static_cast<double>((z(c) - mean) / std::sqrt(variance + 1e-5));
      out.y[r * width + c] =
          normal * (scale != nullptr ? (*scale)[c] : 1) + (bias != nullptr ? (*bias)[c] : 0);
    }
    out.mean[r] = static_cast<double>(mean);
    out.variance[r] = static_cast<double>(variance);
  }
  return out;
}

TEST(LayerNorm, MatchesReference) {
  const Shape shapes[] = {{3, 1}, {37, 7}, {2, 3, 11}, {3, 768}, {2, 2051}, {0, 4}, {2, 0}};
  Random random;
  for (const Shape& shape : shapes) {
    for (const DataType dtype : kFloatAndHalfTypes) {
      Array x = random.Values(dtype, shape);
      x.lod = LodOfLengths({shape[0]});
      const Array residual = random.Values(dtype, shape);
      const Array scale = random.Values(dtype, shape.Slice(1, shape.rank()));
      const Array bias = random.Values(dtype, {scale.size()});
      const Normalized want = Reference(x, &residual, &scale, &bias);
      OnEveryDevice([&](Device& device) {
        const Tensor in[] = {device.Input(residual), device.Input(scale), device.Input(bias)};
        Tensor y = device.Output(want.y);
        Tensor mean = device.Output(want.mean);
        Tensor variance = device.Output(want.variance);
        Functor({.begin_axis = 1})(device.context(), device.Input(x), {in, in + 1, in + 2}, &y,
                                   &mean, &variance);
        device.Expect(y, want.y, {.relative = 4, .absolute = 4});
        device.Expect(mean, want.mean, {.absolute = 2});
        device.Expect(variance, want.variance, {.relative = 8});
      });
    }
  }
}

TEST(LayerNorm, SurvivesExtremeRowsInPlace) {
  const double ranges[][2] = {{4321.1, 4321.1}, {1e6, 1e6 + 1},  {-1e25, 1e25}, {1e38, 3e38},
                              {3e38, 3e38},     {-1e-30, 1e-30}, {0, 1},        {0, 1}};
  constexpr int64_t kWidth = 77;
  Random random;
  std::vector<double> values;
  for (const auto& range : ranges) {
    const Array row = random.Values(DataType::kFloat32, {kWidth}, range[0], range[1]);
    values.insert(values.end(), row.values.begin(), row.values.end());
  }
  values[6 * kWidth + 3] = NAN;
  values.back() = INFINITY;
  const Array x(DataType::kFloat32, {8, kWidth}, values);
  const Array want = Reference(x).y;
  OnEveryDevice([&](Device& device) {
    Tensor y = device.Input(x);
    Functor()(device.context(), y, {}, &y);
    device.Expect(y, want, {.relative = 4, .absolute = 4});
  });
}

TEST(LayerNorm, GradientMatchesCentralDifferences) {
  Random random;
  for (const Shape& shape : {Shape{5, 19}, Shape{1, 530}, Shape{0, 3}}) {
    for (const DataType dtype : kFloatAndHalfTypes) {
      Array x = random.Values(dtype, shape);
      Array scale = random.Values(dtype, {shape[1]});
      Array bias = random.Values(dtype, {1, shape[1]});
      const Array residual = random.Values(dtype, shape);
      const Array dy = random.Values(dtype, shape);
      const auto loss = [&] { return Dot(Reference(x, &residual, &scale, &bias).y, dy); };
      const Array want[] = {NumericGradient(x, loss), NumericGradient(scale, loss),
                            NumericGradient(bias, loss)};
      OnEveryDevice([&](Device& device) {
        const Tensor in[] = {device.Input(residual), device.Input(scale), device.Input(bias)};
        Tensor got[] = {device.Input(dy), device.Output(scale), device.Output(bias)};
        GradFunctor()(device.context(), device.Input(x), {in, in + 1, in + 2}, got[0],
                      {got, got + 1, got + 2});
        for (int i = 0; i < 3; ++i) {
          device.Expect(got[i], want[i], {4, 4, kGradientBound.floor});
        }
      });
    }
  }
}

TEST(LayerNorm, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Context& context = device.context();
    const Tensor x = device.Input({DataType::kFloat32, {3, 2}});
    Tensor y;
    device.ExpectError({"scale"}, [&] { Functor()(context, x, {.scale = &x}, &y); });
    device.ExpectError({"axis"}, [&] { Functor({.begin_axis = 2})(context, x, {}, &y); });
    device.ExpectError({"epsilon"}, [&] { Functor({.epsilon = -1})(context, x, {}, &y); });
    device.ExpectError({"dbias"}, [&] { GradFunctor()(context, x, {}, x, {.bias = &y}); });
  });
}

}  // namespace
}  // namespace scull::test
