#include "paddle/fluid/operators/math/segment_pooling.h"

#include "tests/harness/device.h"
#include "tests/operators/math/pooling_reference.h"

namespace scull::test {
namespace {

using Functor = math::SegmentPoolFunctor<Context>;
using GradFunctor = math::SegmentPoolGradFunctor<Context>;
using enum math::SequencePoolType;

// The ids whose segments are the sequences of x.
Array IdsOf(const Array& x, DataType dtype) {
  std::vector<double> ids;
  const Offsets offsets = x.lod.back();
  for (size_t i = 1; i < offsets.size(); ++i) ids.resize(offsets[i], static_cast<double>(i - 1));
  return {dtype, {x.shape[0]}, ids};
}

void ExpectGradient(math::SequencePoolType type, const Array& x, const Array& dout, Array want) {
  want.lod = x.lod;
  OnEveryDevice([&](Device& device) {
    Tensor dx = device.Output(want);
    GradFunctor({type})(device.context(), device.Input(x), device.Input(IdsOf(x, DataType::kInt32)),
                        device.Input(ReferencePool(x, {type}).out), device.Input(dout), &dx);
    device.Expect(dx, want, {.relative = 1, .floor = kGradientBound.floor});
  });
}

TEST(SegmentPooling, MatchesReference) {
  const std::vector<int64_t> cases[] = {{0, 0, 3, 1, 0, 0, 0, 9}, {1, 300, 0, 70}, {1}, {}};
  Random random;
  for (const auto& lengths : cases) {
    for (const auto type : {kSum, kAverage, kMax, kMin}) {
      const bool wide = type == kSum || type == kMin;
      const Array x =
          WholeNumbers(random, wide ? DataType::kFloat64 : DataType::kFloat32, lengths, 6);
      const Array ids = IdsOf(x, wide ? DataType::kInt64 : DataType::kInt32);
      const Array want = ReferencePool(x, {type}).out;
      OnEveryDevice([&](Device& device) {
        Tensor out = device.Output(want, 2);
        Functor({type})(device.context(), device.Input(x, 2), device.Input(ids), &out);
        device.Expect(out, want, {.relative = 0.5});
      });
    }
  }
}

TEST(SegmentPooling, GradientMatchesCentralDifferences) {
  Random random;
  for (const DataType dtype : kFloatTypes) {
    Array x = random.Ragged(dtype, {0, 10, 0, 1, 3}, dtype == DataType::kFloat32 ? 20 : 3);
    const Array dout = random.Values(dtype, {5, x.shape[1]});
    for (const auto type : {kSum, kAverage, kMax, kMin}) {
      ExpectGradient(type, x, dout,
                     NumericGradient(x, [&] { return Dot(ReferencePool(x, {type}).out, dout); }));
    }
  }
}

TEST(SegmentPooling, GradientGoesToEveryTieAndEveryNan) {
  for (const DataType dtype : kFloatAndHalfTypes) {
    const Array x(dtype, {6}, {2, 1, 2, NAN, 7, NAN}, LodOfLengths({3, 3}));
    const Array dout(dtype, {2}, std::vector<double>{3, 4});
    ExpectGradient(kMax, x, dout, {dtype, {6}, std::vector<double>{3, 0, 3, 4, 0, 4}});
  }
}

TEST(SegmentPooling, RejectsBadIds) {
  OnEveryDevice([&](Device& device) {
    const Tensor x = device.Input({DataType::kFloat32, {3, 2}});
    const auto expect_error = [&](const std::vector<double>& values, const std::string& words) {
      const Tensor ids = device.Input({DataType::kInt64, {std::ssize(values)}, values});
      Tensor out;
      device.ExpectError({words}, [&] { Functor()(device.context(), x, ids, &out); });
    };
    expect_error({1, 0, 1}, "id 0 at position 1");
    expect_error({-1, 0, 1}, "id -1 at position 0");
    expect_error({0, 9, 1}, "sorted, from 0 to 1");
    expect_error({0, 0, -2}, "end at -2");
    expect_error({0, 1}, "ids must have 3 elements");
  });
}

}  // namespace
}  // namespace scull::test
