#include "paddle/fluid/operators/math/cast.h"

#include <cmath>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using enum DataType;

constexpr DataType kTypes[] = {kBool,  kInt8,    kUint8,    kInt16,   kInt32,
                               kInt64, kFloat16, kBFloat16, kFloat32, kFloat64};

void ExpectCast(Device& device, const Array& x, DataType to, const std::vector<double>& values) {
  const Array want(to, x.shape, values, x.lod);
  Tensor y = device.Output(want);
  math::CastFunctor<Context>{to}(device.context(), device.Input(x), &y);
  device.Expect(y, want);
}

TEST(Cast, ConvertsBetweenEveryPairOfTypes) {
  Random random;
  for (const DataType from : kTypes) {
    const Array x = random.Ragged(from, {3, 0, 4}, 5, 0, from == kBool ? 2 : 120);
    OnEveryDevice([&](Device& device) {
      for (const DataType to : kTypes) {
        std::vector<double> values = x.values;
        for (double& value : values) value = to == kBool && value != 0 ? 1 : value;
        ExpectCast(device, x, to, values);
      }
    });
  }
}

TEST(Cast, TruncatesSaturatesAndWraps) {
  const Array reals(kFloat32, {7}, {-1.75, 0.5, -0.0, NAN, INFINITY, -1e30, 0x1p31});
  const Array integers(kInt64, {3}, {-1, 256, 0x1p32 + 5});
  OnEveryDevice([&](Device& device) {
    ExpectCast(device, reals, kInt32, {-1, 0, 0, 0, INT32_MAX, INT32_MIN, INT32_MAX});
    ExpectCast(device, reals, kUint8, {0, 0, 0, 0, 255, 0, 255});
    ExpectCast(device, reals, kBool, {1, 1, 0, 1, 1, 1, 1});
    ExpectCast(device, reals, kFloat16, {-1.75, 0.5, 0, NAN, INFINITY, -INFINITY, INFINITY});
    ExpectCast(device, integers, kUint8, {255, 0, 5});
    ExpectCast(device, integers, kBool, {1, 1, 1});
    ExpectCast(device, Array(kFloat32, {0, 3}), kInt64, {});
  });
}

}  // namespace
}  // namespace scull::test
