#include "paddle/fluid/operators/math/unpooling.h"

#include "tests/harness/device.h"
#include "tests/harness/image_layouts.h"

namespace scull::test {
namespace {

using Unpool = math::UnpoolFunctor<Context>;
using UnpoolGrad = math::UnpoolGradFunctor<Context>;

// Where element i of the small image lies in the large one.
int64_t Target(const Array& index, const Shape& sides, int64_t i) {
  const int64_t plane = i / index.shape.Product(2, index.shape.rank());
  return plane * sides.numel() + static_cast<int64_t>(index[i]);
}

Array Reference(const Array& x, const Array& index, const Shape& sides) {
  Array out(x.dtype, x.shape.Slice(0, 2).Append(sides));
  for (int64_t i = 0; i < x.size(); ++i) out[Target(index, sides, i)] = x[i];
  return out;
}

TEST(Unpooling, MatchesReferenceWithDuplicates) {
  const std::pair<Shape, Shape> cases[] = {{{2, 3, 3, 4}, {5, 7}},
                                           {{1, 2, 2, 2, 2}, {1, 2, 2}},
                                           {{1, 2, 0, 2}, {2, 2}},
                                           {{0, 2, 2, 2}, {4, 4}}};
  Random random;
  for (const auto& c : cases) {
    const Shape& sides = c.second;
    for (const DataType dtype : kFloatAndHalfTypes) {
      const Array x = random.Values(dtype, c.first);
      const Array index =
          random.Values(DataType::kInt32, x.shape, 0, static_cast<double>(sides.numel()));
      const Array want = Reference(x, index, sides);
      Array gathered = x;
      for (int64_t i = 0; i < x.size(); ++i) gathered[i] = want[Target(index, sides, i)];
      OnEveryDevice([&](Device& device) {
        for (const Arrangement& as : {kArrangements[0], kArrangements[1]}) {
          const Tensor positions = device.Input(as(index));
          Tensor out = device.Output(as(want));
          Unpool({as.layout})(device.context(), device.Input(as(x)), positions, sides, &out);
          device.Expect(out, as(want));
          Tensor dx = device.Output(as(x));
          UnpoolGrad({as.layout})(device.context(), positions, out, &dx);
          device.Expect(dx, as(gathered));
        }
      });
    }
  }
}

TEST(Unpooling, GradientMatchesDifferences) {
  Random random;
  Array x = random.Values(DataType::kFloat64, {1, 2, 2});
  const Array index(DataType::kInt32, x.shape, {1, 4, 2, 0});
  const Array dout = random.Values(x.dtype, {1, 2, 5});
  const Array want = NumericGradient(x, [&] { return Dot(Reference(x, index, {5}), dout); });
  OnEveryDevice([&](Device& device) {
    Tensor dx = device.Output(want);
    UnpoolGrad()(device.context(), device.Input(index), device.Input(dout), &dx);
    device.Expect(dx, want, kGradientBound);
  });
}

TEST(Unpooling, RejectsIndicesOutsideThePlane) {
  OnEveryDevice([&](Device& device) {
    const Tensor x = device.Input({DataType::kFloat32, {1, 1, 2}});
    for (const double bad : {-1, 2}) {
      const Tensor index = device.Input({DataType::kInt32, {1, 1, 2}, {0, bad}});
      Tensor out;
      device.ExpectError({"at 1 is outside"},
                         [&] { Unpool()(device.context(), x, index, {2}, &out); });
      device.ExpectError({"at 1 is outside"},
                         [&] { UnpoolGrad()(device.context(), index, x, &out); });
    }
  });
}

}  // namespace
}  // namespace scull::test
