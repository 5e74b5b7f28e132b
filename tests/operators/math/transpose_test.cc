#include "paddle/fluid/operators/math/transpose.h"

#include <algorithm>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using Functor = math::TransposeFunctor<Context>;
using GradFunctor = math::TransposeGradFunctor<Context>;

Array Reference(const Array& x, Shape axes) {
  const int rank = x.shape.rank();
  Shape shape = axes;
  for (int i = 0; i < rank; ++i) {
    axes[i] = (axes[i] + rank) % rank;
    shape[i] = x.shape[static_cast<int>(axes[i])];
  }
  Array y(x.dtype, shape);
  for (int64_t index = 0; index < y.size(); ++index) {
    int64_t source = 0;
    for (int i = 0; i < rank; ++i) {
      const int64_t coordinate = index / shape.Product(i + 1, rank) % shape[i];
      source += coordinate * x.shape.Product(static_cast<int>(axes[i]) + 1, rank);
    }
    y[index] = x[source];
  }
  return y;
}

void ExpectThereAndBack(DataType dtype, const Shape& shape, const Shape& axes) {
  SCOPED_TRACE(fmt::format("{}{} by {}", dtype, shape, axes));
  const Array x = Random().Values(dtype, shape, -120, 120);
  const Array want = Reference(x, axes);
  OnEveryDevice([&](Device& device) {
    Tensor y = device.Output(want);
    Functor({.axes = axes})(device.context(), device.Input(x), &y);
    device.Expect(y, want);
    Tensor back = device.Output(x);
    GradFunctor({.axes = axes})(device.context(), y, &back);
    device.Expect(back, x);
  });
}

TEST(Transpose, TakesEveryOrderOfFourAxes) {
  int64_t axes[] = {0, 1, 2, 3};
  do {
    ExpectThereAndBack(DataType::kFloat32, {2, 5, 3, 4}, Shape(axes));
  } while (std::next_permutation(axes, axes + 4));
}

TEST(Transpose, CoversTilesOfEveryShapeAndCellSize) {
  for (const DataType dtype :
       {DataType::kInt8, DataType::kFloat16, DataType::kFloat32, DataType::kInt64}) {
    ExpectThereAndBack(dtype, {67, 85}, {1, 0});
    ExpectThereAndBack(dtype, {19, 17, 2}, {1, 0, 2});
  }
  ExpectThereAndBack(DataType::kFloat32, {2, 3, 40, 37}, {0, 2, 3, 1});
  ExpectThereAndBack(DataType::kFloat32, {17, 3, 20}, {-1, 1, 0});
  ExpectThereAndBack(DataType::kFloat32, {3, 2, 700}, {1, 0, 2});
}

TEST(Transpose, TakesAnyRankAndEmptyTensors) {
  ExpectThereAndBack(DataType::kFloat32, {}, {});
  ExpectThereAndBack(DataType::kFloat32, {1, 9}, {1, 0});
  ExpectThereAndBack(DataType::kFloat32, {3, 0, 2}, {2, 0, 1});
  ExpectThereAndBack(DataType::kInt32, {2, 2, 2, 3, 2, 2, 2, 2, 2}, {8, 7, 6, 5, 4, 3, 2, 1, 0});
}

TEST(Transpose, GradientMatchesCentralDifferences) {
  Random random;
  const Shape axes = {1, 2, 0};
  Array x = random.Values(DataType::kFloat64, {2, 3, 4});
  const Array dy = random.Values(x.dtype, {3, 4, 2});
  const Array want = NumericGradient(x, [&] { return Dot(Reference(x, axes), dy); });
  OnEveryDevice([&](Device& device) {
    Tensor dx;
    GradFunctor({.axes = axes})(device.context(), device.Input(dy), &dx);
    device.Expect(dx, want, kGradientBound);
  });
}

TEST(Transpose, KeepsSequencesWithTheFirstAxisAndRejectsBadAxes) {
  OnEveryDevice([&](Device& device) {
    const Tensor x = device.Input({DataType::kFloat32, {2, 2, 2}, Lod{{0, 1, 2}}});
    Tensor y;
    const auto run = [&](const Shape& axes) { Functor({.axes = axes})(device.context(), x, &y); };
    run({0, 2, 1});
    EXPECT_EQ(y.lod(), x.lod());
    run({1, 0, 2});
    EXPECT_TRUE(y.lod().empty());
    device.ExpectError({"each axis of float32[2, 2, 2] once, got [1, 0]"}, [&] { run({1, 0}); });
    device.ExpectError({"once, got [0, 2, -1]"}, [&] { run({0, 2, -1}); });
    device.ExpectError({"axis must be from -3 to 2"}, [&] { run({0, 1, 3}); });
  });
}

}  // namespace
}  // namespace scull::test
