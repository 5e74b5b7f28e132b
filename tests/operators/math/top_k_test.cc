#include "paddle/fluid/operators/math/top_k.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using Functor = math::TopKFunctor<Context>;
using GradFunctor = math::TopKGradFunctor<Context>;

struct Best {
  Array values;
  Array indices;
};

Best Reference(const Array& x, int64_t k) {
  const Shape rows = x.shape.Slice(0, x.shape.rank() - 1);
  Best best = {{x.dtype, rows.Append({k}), x.lod}, {DataType::kInt64, rows.Append({k}), x.lod}};
  std::vector<int64_t> order(x.shape.back());
  for (int64_t r = 0; r < rows.numel(); ++r) {
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
      return x(r, a) > x(r, b) || (std::isnan(x(r, a)) && !std::isnan(x(r, b)));
    });
    for (int64_t j = 0; j < k; ++j) {
      best.values(r, j) = x(r, order[j]);
      best.indices(r, j) = static_cast<double>(order[j]);
    }
  }
  return best;
}

void ExpectReference(const Array& x, int64_t k, int64_t gap = 0) {
  SCOPED_TRACE(fmt::format("{}{}, k = {}", x.dtype, x.shape, k));
  const Best want = Reference(x, k);
  OnEveryDevice([&](Device& device) {
    Tensor values = device.Output(want.values);
    Tensor indices = device.Output(want.indices);
    Functor({.k = k})(device.context(), device.Input(x, gap), &values, &indices);
    device.Expect(values, want.values);
    device.Expect(indices, want.indices);
  });
}

TEST(TopK, MatchesReference) {
  struct Case {
    Shape shape;
    int64_t k;
    int64_t gap = 0;
  };
  const Case cases[] = {{{7, 1}, 1},    {{2, 3, 8}, 8},   {{40, 37}, 5, 3},   {{130}, 8},
                        {{3, 1027}, 4}, {{2, 2500}, 128}, {{3, 700}, 150, 1}, {{200}, 200},
                        {{0, 9}, 2},    {{4, 9}, 0}};
  Random random;
  for (const Case& c : cases) {
    for (const DataType dtype : kFloatAndHalfTypes) {
      Array x = random.Values(dtype, c.shape);
      if (c.shape.rank() > 1) x.lod = LodOfLengths({0, c.shape[0]});
      ExpectReference(x, c.k, c.gap);
    }
  }
}

TEST(TopK, RanksNanFirstAndTiesByColumn) {
  // Row r draws from the first r + 1 of these, so each of them is the bar in some row.
  const double levels[] = {-INFINITY, -1, -0.0, 0.0, 1, INFINITY, NAN};
  Random random;
  for (const DataType dtype : kFloatTypes) {
    for (const int64_t width : {7, 2100}) {
      Array x(dtype, {std::ssize(levels), width});
      for (int64_t i = 0; i < x.size(); ++i) x[i] = levels[random.Integer(0, i / width + 1)];
      for (const int64_t k : {1, 6, 60, 400}) ExpectReference(x, std::min(k, width));
    }
  }
}

TEST(TopK, HandlesRowsThatOnlyRise) {
  Array x(DataType::kFloat32, {1, 2100});
  std::iota(x.values.begin(), x.values.end(), 0.0);
  for (const int64_t k : {3, 50}) ExpectReference(x, k);
}

TEST(TopK, GradientMatchesCentralDifferences) {
  Random random;
  for (const DataType dtype : kFloatAndHalfTypes) {
    Array x(dtype, {3, 11});
    for (int64_t i = 0; i < x.size(); ++i)
      x[i] = static_cast<double>(i * 7 % 13);  // no ties in a row
    const Array indices = Reference(x, 4).indices;
    const Array dvalues = random.Values(dtype, indices.shape);
    const Array want = NumericGradient(x, [&] { return Dot(Reference(x, 4).values, dvalues); });
    OnEveryDevice([&](Device& device) {
      Tensor dx = device.Output(want, /*gap=*/2);
      GradFunctor()(device.context(), device.Input(x), device.Input(indices), device.Input(dvalues),
                    &dx);
      device.Expect(dx, want, {.floor = kGradientBound.floor});
    });
  }
}

TEST(TopK, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Tensor x = device.Input({DataType::kFloat32, {2, 3}});
    Tensor values;
    Tensor indices;
    for (const int64_t k : {-1, 4}) {
      device.ExpectError({"k must be from 0 to 3"},
                         [&] { Functor({.k = k})(device.context(), x, &values, &indices); });
    }
    const Tensor bad = device.Input({DataType::kInt64, {2, 1}, std::vector<double>{2, 3}});
    const Tensor dvalues = device.Input({DataType::kFloat32, {2, 1}});
    device.ExpectError({"index 3 in row 1"},
                       [&] { GradFunctor()(device.context(), x, bad, dvalues, &values); });
  });
}

}  // namespace
}  // namespace scull::test
