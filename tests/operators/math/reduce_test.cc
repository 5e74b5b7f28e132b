#include "paddle/fluid/operators/math/reduce.h"

#include <cmath>

#include "tests/operators/math/pointwise_reference.h"

namespace scull::test {
namespace {

using Reduce = math::ReduceFunctor<Context>;
using ReduceGrad = math::ReduceGradFunctor<Context>;
using ArgExtreme = math::ArgExtremeFunctor<Context>;
using Kind = math::ReduceKind;

struct Case {
  Shape x;
  Shape axes;
  Shape kept;
  Shape y;  // if it is `kept`, the case sets keep_dims

  math::ReduceOptions Options(Kind kind) const { return {axes, y == kept, kind}; }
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

double Combine(Kind kind, double a, double b) {
  if (kind == Kind::kProduct) return a * b;
  if (kind < Kind::kMax) return a + b;
  return std::isnan(b) || (kind == Kind::kMax ? b > a : b < a) ? b : a;
}

Array Reference(const Array& x, const Case& c, Kind kind) {
  constexpr double kIdentities[] = {0, 0, 1, -INFINITY, INFINITY};
  Array y(x.dtype, c.y);
  y.values.assign(y.size(), kIdentities[static_cast<int>(kind)]);
  for (int64_t i = 0; i < x.size(); ++i) {
    double& result = y[Source(c.kept, c.x, i)];
    result = Combine(kind, result, x[i]);
  }
  if (kind == Kind::kMean) {
    for (double& value : y.values) value /= static_cast<double>(x.size()) / y.size();
  }
  return y;
}

TEST(Reduce, MatchesTheReferenceAndItsCentralDifferences) {
  Random random;
  for (const DataType dtype : kFloatAndHalfTypes) {
    for (const Case& c : kCases) {
      for (const Kind kind : {Kind::kSum, Kind::kMean, Kind::kProduct, Kind::kMax, Kind::kMin}) {
        if (kind >= Kind::kMax && c.x.numel() == 0 && c.y.numel() > 0) continue;
        SCOPED_TRACE(fmt::format("kind {} of {}", static_cast<int>(kind), c.x));
        Array x = random.Values(dtype, c.x, 0.75, 1.25);
        const Array dy = random.Values(dtype, c.y);
        const Array want = Reference(x, c, kind);
        Array want_dx = NumericGradient(x, [&] { return Dot(Reference(x, c, kind), dy); });
        for (int64_t i = 0; kind >= Kind::kMax && i < x.size(); ++i) {  // ties are kinks
          const int64_t target = Source(c.kept, c.x, i);
          want_dx[i] = x[i] == want[target] ? dy[target] : 0;
        }
        const double roundings = kind == Kind::kProduct ? 8 : 1;
        OnEveryDevice([&](Device& device) {
          Tensor y = device.Output(dy);
          Tensor dx = device.Output(x);
          Reduce{c.Options(kind)}(device.context(), device.Input(x), &y);
          ReduceGrad{c.Options(kind)}(device.context(), device.Input(x), device.Input(dy), &dx);
          device.Expect(y, want, {.relative = IsHalf(dtype) ? 1 : 3 + roundings});
          device.Expect(dx, want_dx, {.relative = roundings, .floor = 1e-7});
        });
      }
    }
  }
}

TEST(Reduce, ProductGradientAllowsZeros) {
  const Array x(DataType::kFloat32, {2, 3}, {2, 0, 3, 0, 5, 0});
  const Array dy(x.dtype, {2}, std::vector<double>{2, 1});
  OnEveryDevice([&](Device& device) {
    Tensor dx = device.Output(x);
    ReduceGrad({.axes = {1}, .kind = Kind::kProduct})(device.context(), device.Input(x),
                                                      device.Input(dy), &dx);
    device.Expect(dx, Array(x.dtype, x.shape, {0, 12, 0, 0, 0, 0}));
  });
}

// Along the middle one of three axes.
Array FirstPositions(const Array& x, const Array& extremes) {
  Array positions(DataType::kInt64, extremes.shape);
  for (int64_t i = x.size() - 1; i >= 0; --i) {
    const int64_t target = Source(extremes.shape, x.shape, i);
    if (x[i] != extremes[target] && !std::isnan(x[i])) continue;
    positions[target] = static_cast<double>(Source({x.shape[1], 1}, x.shape, i));
  }
  return positions;
}

TEST(Reduce, FindsTheFirstExtremeOrNan) {
  Random random;
  for (const DataType dtype : {DataType::kFloat32, DataType::kInt64}) {
    for (const Shape& shape : {Shape{3, 9001, 1}, Shape{2, 300, 19}, Shape{1, 3, 1030},
                               Shape{5, 21, 1}, Shape{2, 1, 3}}) {
      Array x = random.Values(DataType::kInt64, shape, -500, 500);  // so there are ties
      x.dtype = dtype;
      if (IsFloat(dtype)) {
        x[x.size() - 1] = x[x.size() - 1 - shape[2]] = NAN;
        for (int64_t k = 0; k < shape[1]; ++k) x[k * shape[2]] = -INFINITY;
      }
      const Shape kept = {shape[0], 1, shape[2]};
      const Case c = {shape, {1}, kept, kept};
      for (const Kind kind : {Kind::kMax, Kind::kMin}) {
        const Array want = Reference(x, c, kind);
        const Array positions = FirstPositions(x, want);
        OnEveryDevice([&](Device& device) {
          const Tensor input = device.Input(x);
          Tensor y = device.Output(want);
          Tensor indices = device.Output(positions);
          Reduce{c.Options(kind)}(device.context(), input, &y);
          ArgExtreme({-2, true, kind == Kind::kMin})(device.context(), input, &indices);
          device.Expect(y, want);
          device.Expect(indices, positions);
        });
      }
    }
  }
}

TEST(Reduce, FindsAnExtremeAmongAllElements) {
  const Array x(DataType::kFloat64, {2, 3}, {1, 2, 0, 7, 7, 3});
  OnEveryDevice([&](Device& device) {
    Tensor index;
    ArgExtreme()(device.context(), device.Input(x), &index);
    device.Expect(index, Array(DataType::kInt64, {}, std::vector<double>{3}));
  });
}

TEST(Reduce, SumsIntegersAndKeepsSequencesWithTheirRows) {
  Random random;
  const Array x = random.Ragged(DataType::kInt64, {2, 0, 1}, 3000, -1e12, 1e12);
  const Case across = {x.shape, {1}, {3, 1}, {3}};
  const Case down = {x.shape, {0}, {1, 3000}, {3000}};
  Array want = Reference(x, across, Kind::kSum);
  want.lod = x.lod;
  OnEveryDevice([&](Device& device) {
    Tensor y;
    Reduce{across.Options(Kind::kSum)}(device.context(), device.Input(x), &y);
    device.Expect(y, want);
    Reduce{down.Options(Kind::kSum)}(device.context(), device.Input(x), &y);
    device.Expect(y, Reference(x, down, Kind::kSum));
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
                       [&] { Reduce({.kind = Kind::kMean})(context, x, &y); });
    device.ExpectError({"arg_max: x must have elements"},
                       [&] { ArgExtreme({0})(context, x.Slice(0, 0), &y); });
    device.ExpectError({"dy must have shape [3]"},
                       [&] { ReduceGrad({.axes = {0}})(context, x, x, &y); });
  });
}

}  // namespace
}  // namespace scull::test
