#include "paddle/fluid/operators/math/reduce.h"

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using Reduce = math::ReduceFunctor<Context>;
using ReduceGrad = math::ReduceGradFunctor<Context>;

struct Case {
  Shape x;
  Shape axes;
  Shape kept;
  Shape y;  // if it is `kept`, the case sets keep_dims

  math::ReduceOptions Options(bool mean) const { return {axes, y == kept, mean}; }
};

const Case kCases[] = {
    {{}, {}, {}, {}},
    {{4, 5}, {}, {1, 1}, {}},
    {{3, 37}, {-1}, {3, 1}, {3}},
    {{35, 9}, {0}, {1, 9}, {1, 9}},
    {{3, 1, 5}, {1}, {3, 1, 5}, {3, 5}},
    {{2, 3, 4, 5}, {-1, 0}, {1, 3, 4, 1}, {3, 4}},
    {{2, 3, 2, 3, 2}, {0, 2, 4}, {1, 3, 1, 3, 1}, {1, 3, 1, 3, 1}},
    {{0, 3}, {0}, {1, 3}, {3}},
    {{0, 3}, {1}, {0, 1}, {0}},
    {{2, 3, 0}, {0, 2}, {1, 3, 1}, {3}},
};

Array Reference(const Array& x, const Case& c, bool mean) {
  Array y(x.dtype, c.y);
  for (int64_t i = 0; i < x.size(); ++i) {
    int64_t target = 0;
    for (int axis = 0; axis < c.x.rank(); ++axis) {
      target = target * c.kept[axis] + i / c.x.Product(axis + 1, c.x.rank()) % c.kept[axis];
    }
    y[target] += x[i];
  }
  for (double& value : y.values) value /= mean ? static_cast<double>(x.size()) / y.size() : 1;
  return y;
}

TEST(Reduce, MatchesTheReferenceAndItsCentralDifferences) {
  Random random;
  for (const DataType dtype : kFloatAndHalfTypes) {
    for (const Case& c : kCases) {
      for (const bool mean : {false, true}) {
        Array x = random.Values(dtype, c.x, 1, 2);
        const Array dy = random.Values(dtype, c.y);
        const Array want_dx = NumericGradient(x, [&] { return Dot(Reference(x, c, mean), dy); });
        OnEveryDevice([&](Device& device) {
          Tensor y = device.Output(dy);
          Tensor dx = device.Output(x);
          Reduce{c.Options(mean)}(device.context(), device.Input(x), &y);
          ReduceGrad{c.Options(mean)}(device.context(), device.Input(x), device.Input(dy), &dx);
          device.Expect(y, Reference(x, c, mean), {.relative = IsHalf(dtype) ? 1.0 : 4.0});
          device.Expect(dx, want_dx, {.relative = 1, .floor = 1e-7});
        });
      }
    }
  }
}

TEST(Reduce, SumsIntegersAndKeepsSequencesWithTheirRows) {
  Random random;
  const Array x = random.Ragged(DataType::kInt64, {2, 0, 1}, 3000, -1e12, 1e12);
  const Case across = {x.shape, {1}, {3, 1}, {3}};
  const Case down = {x.shape, {0}, {1, 3000}, {3000}};
  Array want = Reference(x, across, false);
  want.lod = x.lod;
  OnEveryDevice([&](Device& device) {
    Tensor y;
    Reduce{across.Options(false)}(device.context(), device.Input(x), &y);
    device.Expect(y, want);
    Reduce{down.Options(false)}(device.context(), device.Input(x), &y);
    device.Expect(y, Reference(x, down, false));
  });
}

TEST(Reduce, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Context& context = device.context();
    const Tensor x = device.Input({DataType::kInt32, {2, 3}});
    Tensor y;
    device.ExpectError({"axis must be from -2 to 1"},
                       [&] { Reduce({.axes = {2}})(context, x, &y); });
    device.ExpectError({"axis 1 twice"}, [&] { Reduce({.axes = {1, -1}})(context, x, &y); });
    device.ExpectError({"reduce: x must", "float"},
                       [&] { Reduce({.mean = true})(context, x, &y); });
    device.ExpectError({"dy must have shape [3]"},
                       [&] { ReduceGrad({.axes = {0}})(context, x, x, &y); });
  });
}

}  // namespace
}  // namespace scull::test
