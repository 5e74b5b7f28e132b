#include "paddle/fluid/operators/math/dropout.h"

#include <algorithm>
#include <cmath>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using Functor = math::DropoutFunctor<Context>;

// No half of its two words is 0, and the key's rounds carry.
constexpr RandomStream kStream = {0xfedcba98'f6543210, 0x12345678'9abcdef0};

Array Reference(const math::DropoutOptions& options, Array x) {
  for (int64_t i = 0; i < x.size(); ++i) {
    const RandomBits bits = kStream[i / 8];
    const uint64_t draw = (i % 8 < 4 ? bits.low : bits.high) >> (i % 4 * 16) & 0xffff;
    if (static_cast<double>(draw) < std::round(options.probability * 65536)) {
      x[i] *= 0;
    } else if (options.upscale) {
      x[i] /= 1 - options.probability;
    }
  }
  return x;
}

TEST(Dropout, DropsWhatTheStreamSaysOnEveryDevice) {
  for (const math::DropoutOptions options : {math::DropoutOptions{0.3}, {0.6, false}, {0}, {1}}) {
    for (const DataType dtype : kFloatAndHalfTypes) {
      Array x = Random().Ragged(dtype, {4, 0, 7}, 203);
      x[5] = NAN;
      const Array want = Reference(options, x);
      OnEveryDevice([&](Device& device) {
        const Functor dropout(options);
        Tensor strided = device.Output(want, /*gap=*/3);
        dropout(device.context(), kStream, device.Input(x, /*gap=*/1), &strided);
        device.Expect(strided, want, {.relative = 1});
        Tensor in_place = device.Input(x);
        dropout(device.context(), kStream, in_place, &in_place);
        device.Expect(in_place, want, {.relative = 1});
      });
    }
  }
}

TEST(Dropout, DropsTheShareThatWasAskedFor) {
  const Array x = Random().Values(DataType::kFloat32, {40000}, 1, 2);
  OnEveryDevice([&](Device& device) {
    Tensor y;
    Functor({0.1})(device.context(), {}, device.Input(x), &y);
    const std::vector<double> got = device.Read(y).values;
    EXPECT_NEAR(std::count(got.begin(), got.end(), 0), 4000, /*four deviations:*/ 240);
  });
}

TEST(Dropout, TakesNothingAndRejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Array empty(DataType::kFloat32, {0, 3});
    Tensor y;
    Functor()(device.context(), kStream, device.Input(empty), &y);
    device.Expect(y, empty);
    device.ExpectError({"from 0 to 1"},
                       [&] { Functor({1.5})(device.context(), kStream, device.Input(empty), &y); });
    device.ExpectError({"x must"}, [&] {
      Functor()(device.context(), kStream, device.Input({DataType::kInt32, {2}}), &y);
    });
  });
}

}  // namespace
}  // namespace scull::test
