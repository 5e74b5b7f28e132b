#include "paddle/fluid/operators/math/sequence_softmax.h"

#include <algorithm>
#include <cmath>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using Functor = math::SequenceSoftmaxFunctor<Context>;
using GradFunctor = math::SequenceSoftmaxGradFunctor<Context>;
using Lengths = std::vector<int64_t>;

// The sums are long double, since they also judge float64.
Array Reference(const Array& x) {
  Array y(x.dtype, x.shape, x.lod);
  const Offsets offsets = x.lod.back();
  for (size_t s = 0; s + 1 < offsets.size(); ++s) {
    double max = -INFINITY;
    long double sum = 0;
    for (int64_t i = offsets[s]; i < offsets[s + 1]; ++i) max = std::max(max, x[i]);
    for (int64_t i = offsets[s]; i < offsets[s + 1]; ++i) sum += y[i] = std::exp(x[i] - max);
    for (int64_t i = offsets[s]; i < offsets[s + 1]; ++i) y[i] = static_cast<double>(y[i] / sum);
  }
  return y;
}

void ExpectReference(const Array& x) {
  const Array want = Reference(x);
  OnEveryDevice([&](Device& device) {
    Tensor y = device.Output(want);
    Functor()(device.context(), device.Input(x), &y);
    device.Expect(y, want, {.relative = 12});
  });
}

TEST(SequenceSoftmax, MatchesReference) {
  const Lengths batches[] = {
      {0, 1, 7, 0, 0, 128, 129, 2048, 3, 2049, 0}, Lengths(50, 3), {0, 0}, {}};
  Random random;
  for (const Lengths& lengths : batches) {
    for (const DataType dtype : kFloatAndHalfTypes)
      ExpectReference(random.Ragged(dtype, lengths, 1));
  }
  ExpectReference(random.Ragged(DataType::kFloat32, {2, 70000, 5}, 1));
}

TEST(SequenceSoftmax, KeepsLargeAndSpecialValuesToTheirOwnSequence) {
  const std::vector<double> scores = {1000, 1001, -1000, -1002, 0, -INFINITY, NAN, 1, -INFINITY, 3};
  ExpectReference({DataType::kFloat32, {10}, scores, {{0, 2, 6}, {0, 2, 4, 6, 8, 9, 10}}});
}

TEST(SequenceSoftmax, GivesASequenceTheSameBitsAloneAndInPlace) {
  const Array x = Random().Ragged(DataType::kFloat32, {3, 21, 300}, 1);
  OnEveryDevice([&](Device& device) {
    Tensor batch;
    Functor()(device.context(), device.Input(x), &batch);
    Tensor alone = device.Input(x).Slice(3, 21).WithLod({{0, 21}});
    Functor()(device.context(), alone, &alone);
    EXPECT_EQ(device.Read(alone).values, device.Read(batch.Slice(3, 21)).values);
  });
}

TEST(SequenceSoftmax, GradientMatchesCentralDifferences) {
  Random random;
  for (const DataType dtype : kFloatAndHalfTypes) {
    Array x = random.Ragged(dtype, {0, 1, 9, 0, 150, 4, 0}, 1);
    const Array dy = random.Values(dtype, x.shape);
    const Array y(dtype, x.shape, Reference(x).values, x.lod);
    Array want = NumericGradient(x, [&] { return Dot(Reference(x), dy); });
    want.lod = x.lod;
    OnEveryDevice([&](Device& device) {
      Tensor dx = device.Output(want);
      GradFunctor()(device.context(), device.Input(y), device.Input(dy), &dx);
      device.Expect(dx, want, {.relative = 2, .absolute = 1, .floor = kGradientBound.floor});
    });
  }
}

TEST(SequenceSoftmax, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Tensor wide = device.Input({DataType::kFloat32, {3, 2}});
    Tensor y;
    device.ExpectError({"x must have sequence offsets"},
                       [&] { Functor()(device.context(), wide, &y); });
    device.ExpectError({"one element in each row"}, [&] {
      Functor()(device.context(), wide.WithLod({{0, 3}}), &y);
    });
  });
}

}  // namespace
}  // namespace scull::test
