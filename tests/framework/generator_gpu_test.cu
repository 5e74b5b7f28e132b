#include "paddle/fluid/framework/generator.h"
#include "paddle/fluid/platform/gpu/device.h"
#include "tests/harness/device.h"

namespace scull::test {
namespace {

constexpr int64_t kDraws = 300;
constexpr uint64_t kBound = 1'000'000'000'000;

__global__ void Draw(RandomStream stream, double* units, int64_t* integers) {
  for (int64_t i : gpu::GridStride(kDraws)) {
    units[i] = ToUnitInterval(stream[i].low);
    integers[i] = static_cast<int64_t>(ToIntegerBelow(stream[i].high, kBound));
  }
}

TEST(GeneratorInAKernel, GivesTheStreamOfTheHost) {
  const RandomStream stream = Generator(0xfedcba9876543210, 5).NextStream();
  Array units(DataType::kFloat64, {kDraws});
  Array integers(DataType::kInt64, {kDraws});
  for (int64_t i = 0; i < kDraws; ++i) {
    units[i] = ToUnitInterval(stream[i].low);
    integers[i] = static_cast<double>(ToIntegerBelow(stream[i].high, kBound));
  }
  OnEveryDevice([&](Device& device) {
    Tensor got_units = device.Output(units);
    Tensor got_integers = device.Output(integers);
    gpu::LaunchElementwise(device.context(), Draw, kDraws, stream, got_units.data<double>(),
                           got_integers.data<int64_t>());
    device.Expect(got_units, units);
    device.Expect(got_integers, integers);
  });
}

}  // namespace
}  // namespace scull::test
