#include "paddle/fluid/operators/math/maxouting.h"

#include <cmath>

#include "tests/harness/device.h"
#include "tests/harness/image_layouts.h"

namespace scull::test {
namespace {

using MaxOut = math::MaxOutFunctor<Context>;

// Where in x, which is [N, C, H, W], output i comes from.
int64_t Chosen(const Array& x, int64_t groups, int64_t i) {
  const int64_t pixels = x.shape.Product(2, 4);
  const int64_t first = i / pixels * groups * pixels + i % pixels;
  int64_t chosen = first;
  for (int64_t at = first; at < first + groups * pixels && !std::isnan(x[chosen]); at += pixels) {
    if (x[at] > x[chosen] || std::isnan(x[at])) chosen = at;
  }
  return chosen;
}

Array Reference(const Array& x, int64_t groups) {
  Array out(x.dtype, {x.shape[0], x.shape[1] / groups, x.shape[2], x.shape[3]});
  for (int64_t i = 0; i < out.size(); ++i) out[i] = x[Chosen(x, groups, i)];
  return out;
}

void ExpectBoth(const Array& x, int64_t groups, const Array& dout, const Array& want_dx,
                Bound bound) {
  const Array want = Reference(x, groups);
  OnEveryDevice([&](Device& device) {
    for (const Arrangement& as : {kArrangements[0], kArrangements[1]}) {
      const Tensor in = device.Input(as(x));
      Tensor out = device.Output(as(want));
      MaxOut({groups, as.layout})(device.context(), in, &out);
      device.Expect(out, as(want));
      Tensor dx = device.Output(as(x));
      math::MaxOutGradFunctor<Context>({groups, as.layout})(device.context(), in,
                                                            device.Input(as(dout)), &dx);
      device.Expect(dx, as(want_dx), bound);
    }
  });
}

TEST(MaxOut, MatchesReferenceWithTiesAndNan) {
  const double values[] = {-INFINITY, -INFINITY, -2, -2, 1, 1, INFINITY, NAN};
  const std::pair<Shape, int64_t> cases[] = {
      {{2, 6, 4, 6}, 3}, {{1, 4, 3, 7}, 2}, {{1, 3, 1, 5}, 1}, {{0, 4, 2, 2}, 4}};
  Random random;
  for (const auto& [shape, groups] : cases) {
    for (const DataType dtype : kFloatAndHalfTypes) {
      Array x = random.Values(dtype, shape, 0, 7.5);
      for (double& value : x.values) value = values[static_cast<int>(value)];
      const Array dout = random.Values(dtype, Reference(x, groups).shape);
      Array dx(dtype, shape);
      for (int64_t i = 0; i < dout.size(); ++i) dx[Chosen(x, groups, i)] = dout[i];
      ExpectBoth(x, groups, dout, dx, {});
    }
  }
}

TEST(MaxOut, GradientMatchesDifferences) {
  Random random;
  Array x = random.Values(DataType::kFloat64, {2, 6, 2, 3});
  const Array dout = random.Values(x.dtype, {2, 2, 2, 3});
  const Array dx = NumericGradient(x, [&] { return Dot(Reference(x, 3), dout); });
  ExpectBoth(x, 3, dout, dx, kGradientBound);
}

TEST(MaxOut, RejectsGroupsThatDoNotDivide) {
  OnEveryDevice([&](Device& device) {
    const Tensor x = device.Input({DataType::kFloat32, {1, 4, 1, 1}});
    Tensor out;
    for (const int64_t groups : {0, 3}) {
      device.ExpectError({"groups must be"}, [&] { MaxOut({groups})(device.context(), x, &out); });
    }
  });
}

}  // namespace
}  // namespace scull::test
