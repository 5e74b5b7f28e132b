#include "paddle/fluid/operators/math/quantize.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using math::ScalePer;
using Quantize = math::QuantizeFunctor<Context>;
using Dequantize = math::DequantizeFunctor<Context>;

constexpr DataType kFloat = DataType::kFloat32;

struct Quantized {
  Array values;
  Array scales;
  Array restored;
};

Quantized Reference(const Array& x, ScalePer per) {
  const int64_t columns = x.shape[1];
  const auto group = [&](int64_t i) { return per == ScalePer::kRow ? i / columns : i % columns; };
  Quantized want = {{DataType::kInt8, x.shape},
                    {kFloat, {x.shape[per == ScalePer::kRow ? 0 : 1]}},
                    {kFloat, x.shape}};
  for (int64_t i = 0; i < x.size(); ++i) {
    double& scale = want.scales[group(i)];
    scale = std::max<double>(scale, static_cast<float>(std::abs(x[i]) / 127));
  }
  for (int64_t i = 0; i < x.size(); ++i) {
    const double scale = want.scales[group(i)];
    want.values[i] = scale > 0 ? std::nearbyint(x[i] / scale) : 0;
    want.restored[i] = static_cast<float>(want.values[i] * scale);
  }
  return want;
}

void ExpectRoundTrip(const Array& x, ScalePer per, const Quantized& want, int64_t gap = 0) {
  OnEveryDevice([&](Device& device) {
    Tensor values = device.Output(want.values, gap);
    Tensor scales = device.Output(want.scales);
    Tensor restored = device.Output(want.restored, gap);
    Quantize{per}(device.context(), device.Input(x, gap), &values, &scales);
    Dequantize{per}(device.context(), values, scales, &restored);
    device.Expect(values, want.values);
    device.Expect(scales, want.scales);
    device.Expect(restored, want.restored);
  });
}

TEST(Quantize, MatchesReference) {
  for (const Shape& shape : {Shape{1, 1}, Shape{7, 33}, Shape{70, 5}, Shape{0, 3}, Shape{3, 0}}) {
    for (const ScalePer per : {ScalePer::kColumn, ScalePer::kRow}) {
      const Array x = Random().Values(kFloat, shape, -3, 2);
      ExpectRoundTrip(x, per, Reference(x, per), /*gap=*/shape[0] % 2 * 3);
    }
  }
}

TEST(Quantize, RoundsTiesToEvenAndKeepsZeros) {
  const std::vector<double> levels = {-127, 0, 2, 2, -2, 0, 0, 0, 0, 0};
  ExpectRoundTrip(
      {kFloat, {2, 5}, {-127, 0.5, 1.5, 2.5, -2.5, 0, 0, 0, 0, 0}}, ScalePer::kRow,
      {{DataType::kInt8, {2, 5}, levels}, {kFloat, {2}, {1, 0}}, {kFloat, {2, 5}, levels}});
}

TEST(Quantize, StaysWithinHalfAScaleAtAnyMagnitude) {
  constexpr double kLeast = 0x1p-149;
  const std::vector<double> peaks = {kLeast,  63 * kLeast, 190 * kLeast, 300 * kLeast,
                                     FLT_MIN, 1e-30,       1e30,         FLT_MAX};
  std::vector<double> elements;
  for (const double peak : peaks) elements.insert(elements.end(), {peak, -peak, peak / 3});
  const Array x(kFloat, {std::ssize(peaks), 3}, elements);
  OnEveryDevice([&](Device& device) {
    Tensor values, scales, restored;
    Quantize{ScalePer::kRow}(device.context(), device.Input(x), &values, &scales);
    Dequantize{ScalePer::kRow}(device.context(), values, scales, &restored);
    const Array got = device.Read(restored);
    const Array steps = device.Read(scales);
    for (int64_t i = 0; i < x.size(); ++i) {
      EXPECT_LE(std::abs(got[i] - x[i]), steps[i / 3] / 2) << x[i];
      EXPECT_LE(steps[i / 3], peaks[i / 3] / 126 + kLeast) << x[i];
    }
  });
}

TEST(Quantize, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    Tensor values, scales;
    for (const double bad : {std::nan(""), -HUGE_VAL}) {
      Array x(kFloat, {3, 4});
      x(2, 1) = bad;
      const Tensor input = device.Input(x);
      device.ExpectError({"row 2, column 1", "not finite"},
                         [&] { Quantize()(device.context(), input, &values, &scales); });
    }
    device.ExpectError({"quantize", "x must", "float32"}, [&] {
      Quantize()(device.context(), device.Input({DataType::kFloat64, {3, 4}}), &values, &scales);
    });
    device.ExpectError({"dequantize", "scales must", "[4]"}, [&] {
      Tensor x;
      Dequantize()(device.context(), device.Input({DataType::kInt8, {3, 4}}),
                   device.Input({kFloat, {3}}), &x);
    });
  });
}

}  // namespace
}  // namespace scull::test
