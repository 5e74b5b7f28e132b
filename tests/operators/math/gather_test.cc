#include "paddle/fluid/operators/math/gather.h"

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using Functor = math::GatherFunctor<Context>;
using GradFunctor = math::GatherGradFunctor<Context>;

Array Reference(const Array& x, const Array& index, int axis) {
  const int rank = x.shape.rank();
  if (axis < 0) axis += rank;
  const Shape tail = x.shape.Slice(axis + 1, rank);
  Array out(x.dtype, x.shape.Slice(0, axis).Append(index.shape).Append(tail),
            axis > 0 ? x.lod : Lod());
  const int64_t inner = tail.numel();
  for (int64_t i = 0; i < out.size(); ++i) {
    const auto pick = static_cast<int64_t>(index[i / inner % index.size()]);
    out[i] = x[(i / inner / index.size() * x.shape[axis] + pick) * inner + i % inner];
  }
  return out;
}

struct Case {
  Shape x;
  Shape index;
  int axis;
};

const Case kCases[] = {{{5, 8}, {40}, 0},   {{9}, {30}, -1},    {{2, 4, 3}, {7}, 1},
                       {{6, 5}, {2, 3}, 1}, {{1, 3, 4}, {}, 1}, {{3, 2, 2}, {5}, -1},
                       {{4, 3}, {0}, 0},    {{2, 3}, {0}, 1},   {{0, 3}, {0}, 0},
                       {{0, 3}, {2}, 1}};

Array RandomIndex(Random& random, DataType dtype, const Case& c) {
  return random.Values(dtype, c.index, 0,
                       static_cast<double>(c.x[(c.axis + c.x.rank()) % c.x.rank()]));
}

TEST(Gather, CopiesSlicesOfAnyType) {
  Random random;
  for (const Case& c : kCases) {
    for (const DataType dtype : {DataType::kInt8, DataType::kFloat32, DataType::kInt64}) {
      Array x = random.Values(dtype, c.x, -100, 100);
      x.lod = LodOfLengths({0, c.x[0]});
      const Array index =
          RandomIndex(random, IsFloat(dtype) ? DataType::kInt32 : DataType::kInt64, c);
      const Array want = Reference(x, index, c.axis);
      OnEveryDevice([&](Device& device) {
        Tensor out = device.Output(want);
        Functor({.axis = c.axis})(device.context(), device.Input(x), device.Input(index), &out);
        device.Expect(out, want);
      });
    }
  }
}

TEST(Gather, GradientMatchesCentralDifferences) {
  Random random;
  for (const Case& c : kCases) {
    for (const DataType dtype : kFloatAndHalfTypes) {
      Array x = random.Values(dtype, c.x);
      const Array index = RandomIndex(random, DataType::kInt64, c);
      const Array dout = random.Values(dtype, Reference(x, index, c.axis).shape);
      const Array want = NumericGradient(x, [&] { return Dot(Reference(x, index, c.axis), dout); });
      OnEveryDevice([&](Device& device) {
        Tensor dx = device.Output(want);
        GradFunctor({.axis = c.axis})(device.context(), device.Input(x), device.Input(index),
                                      device.Input(dout), &dx);
        device.Expect(dx, want, {.relative = 2, .absolute = 4, .floor = kGradientBound.floor});
      });
    }
  }
}

TEST(Gather, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Tensor x = device.Input({DataType::kFloat32, {2, 5}});
    Tensor out;
    for (const double bad : {5.0, -1.0}) {
      const Tensor index = device.Input({DataType::kInt64, {2}, std::vector<double>{4, bad}});
      device.ExpectError({fmt::format("index {:.0f} at position 1", bad), "axis of 5"},
                         [&] { Functor({.axis = 1})(device.context(), x, index, &out); });
    }
    const Tensor index = device.Input({DataType::kInt32, {3}});
    device.ExpectError({"axis must be"},
                       [&] { Functor({.axis = 2})(device.context(), x, index, &out); });
    device.ExpectError({"index must be int32 or int64"},
                       [&] { Functor()(device.context(), x, x, &out); });
    device.ExpectError({"dout must have shape [3, 5]"},
                       [&] { GradFunctor()(device.context(), x, index, x, &out); });
  });
}

}  // namespace
}  // namespace scull::test
