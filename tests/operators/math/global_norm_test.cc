#include "paddle/fluid/operators/math/global_norm.h"

#include <array>
#include <cmath>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using Norm = math::GlobalNormFunctor<Context>;
using Clip = math::ClipByGlobalNormFunctor<Context>;

double NormOf(const Device& device, const Array& gradient) {
  const Tensor tensor = device.Input(gradient);
  return Norm()(device.context(), {.dense = std::array{&tensor}});
}

TEST(GlobalNorm, SumsDuplicateRowsAndClipsAllAlike) {
  const Array a = Random(1).Values(DataType::kFloat32, {4133});
  const Array b = Random(2).Values(DataType::kFloat64, {3, 5});
  const Array rows(DataType::kInt64, {3}, {4, 1, 4});
  const Array values(DataType::kFloat32, {3, 2}, {10, 20, 1, 2, 30, -15});
  const double norm = std::sqrt(Dot(a, a) + Dot(b, b) + 40 * 40 + 5 * 5 + 1 + 4);
  for (const double limit : {2.0, 1000.0}) {
    const auto clipped = [&](Array array) {
      for (double& value : array.values) value *= std::min(1.0, limit / norm);
      return array;
    };
    OnEveryDevice([&](Device& device) {
      Tensor dense[] = {device.Input(a), device.Input({DataType::kFloat32, {0}}), device.Input(b)};
      SelectedRows sparse = {int64_t{1} << 40, device.Input(rows), device.Input(values)};
      const double got = Clip(limit)(
          device.context(), {std::array{&dense[0], &dense[1], &dense[2]}, std::array{&sparse}});
      EXPECT_NEAR(got, norm, 1e-12);
      device.Expect(dense[0], clipped(a), {.relative = 2});
      device.Expect(dense[2], clipped(b), {.relative = 64});
      device.Expect(sparse.value, clipped(values), {.relative = 2});
    });
  }
}

TEST(GlobalNorm, IsFiniteExactlyIfTheGradientsAre) {
  OnEveryDevice([&](Device& device) {
    EXPECT_EQ(Norm()(device.context(), {}), 0);
    EXPECT_EQ(NormOf(device, {DataType::kFloat32, {64}, std::vector<double>(64, 0x1p127)}),
              0x1p130);
    EXPECT_TRUE(std::isinf(NormOf(device, {DataType::kFloat32, {2}, {1, -INFINITY}})));
    const Array broken(DataType::kFloat32, {2}, {100, NAN});
    Tensor gradient = device.Input(broken);
    EXPECT_TRUE(std::isnan(Clip(1)(device.context(), {.dense = std::array{&gradient}})));
    device.Expect(gradient, broken);
  });
}

TEST(GlobalNorm, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const SelectedRows outside = {2, device.Input({DataType::kInt64, {1}, {2}}),
                                  device.Input({DataType::kFloat32, {1, 3}})};
    device.ExpectError({"row 2"},
                       [&] { Norm()(device.context(), {.sparse = std::array{&outside}}); });
    device.ExpectError({"a gradient must"}, [&] { NormOf(device, {DataType::kInt32, {2}}); });
    device.ExpectError({"positive"}, [&] { Clip(0)(device.context(), {}); });
  });
}

}  // namespace
}  // namespace scull::test
