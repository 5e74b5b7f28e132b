#include "paddle/fluid/operators/math/math_function.h"

#include <cmath>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using SetConstant = math::SetConstantFunctor<Context>;
using ColwiseSum = math::ColwiseSumFunctor<Context>;
using RowwiseSum = math::RowwiseSumFunctor<Context>;
using RowwiseMean = math::RowwiseMeanFunctor<Context>;

Array Filled(DataType dtype, const Shape& shape, double value) {
  return {dtype, shape, std::vector<double>(shape.numel(), value)};
}

// Compares the sums, and for floats the means, of a matrix.
void ExpectSums(const Array& x, int64_t gap, Bound bound) {
  SCOPED_TRACE(fmt::format("{}{}", x.dtype, x.shape));
  Array columns(x.dtype, {x.shape[1]});
  Array rows(x.dtype, {x.shape[0]}, x.lod);
  for (int64_t i = 0; i < x.size(); ++i) {
    columns[i % x.shape[1]] += x[i];
    rows[i / x.shape[1]] += x[i];
  }
  Array means = rows;
  for (double& mean : means.values) mean /= static_cast<double>(x.shape[1]);
  OnEveryDevice([&](Device& device) {
    const Tensor input = device.Input(x, gap);
    Tensor out = device.Output(columns);
    ColwiseSum()(device.context(), input, &out);
    device.Expect(out, columns, bound);
    out = device.Output(rows);
    RowwiseSum()(device.context(), input, &out);
    device.Expect(out, rows, bound);
    if (!IsFloat(x.dtype)) return;
    RowwiseMean()(device.context(), input, &out);
    device.Expect(out, means, bound);
  });
}

TEST(MathFunction, SumsCountEachElementOnce) {
  const Shape shapes[] = {{0, 5}, {3, 0}, {1, 1}, {9, 37}, {700, 32}, {3, 4500}, {1300, 1}};
  Random random;
  for (const Shape& shape : shapes) {
    for (const int64_t gap : {0, 3}) {
      ExpectSums(random.Values(gap == 0 ? DataType::kInt32 : DataType::kInt64, shape, -999, 999),
                 gap, {});
    }
  }
}

TEST(MathFunction, SumsAndMeansOfFloatsMatchTheReference) {
  Random random;
  for (const DataType dtype : kFloatAndHalfTypes) {
    const Bound bound = {.relative = IsHalf(dtype) ? 0.51 : 8};
    ExpectSums(random.Ragged(dtype, {500, 0, 100}, 9, 0, 1), /*gap=*/7, bound);
    ExpectSums(Array(dtype, {2, 0}), /*gap=*/0, bound);
    Array x = random.Values(dtype, {3, 70}, 0, 1);
    x(1, 69) = NAN;
    x(2, 0) = INFINITY;
    ExpectSums(x, /*gap=*/0, bound);
  }
}

TEST(MathFunction, LongSumsStayAccurate) {
  // Added one by one, these would be off by thousands of epsilons.
  const Array x = Filled(DataType::kFloat32, {2, 100000}, 0.1);
  const Array want = Filled(x.dtype, {2}, x[0] * 100000);
  OnEveryDevice([&](Device& device) {
    const Tensor input = device.Input(x);
    Tensor sums;
    RowwiseSum()(device.context(), input, &sums);
    device.Expect(sums, want, {.relative = 32});
    ColwiseSum()(device.context(), input.Reshape({100000, 2}), &sums);
    device.Expect(sums, want, {.relative = 32});
  });
}

TEST(MathFunction, RowwiseAddAndAddToWorkOnStridedRows) {
  Random random;
  const Array x = random.Ragged(DataType::kInt32, {2, 3}, 19, -99, 99);
  const Array row = random.Values(x.dtype, {1, 19}, -99, 99);
  Array want = x;
  for (int64_t i = 0; i < x.size(); ++i) want[i] += x[i] + row[i % 19];
  OnEveryDevice([&](Device& device) {
    Tensor y = device.Output(want, /*gap=*/2);
    math::RowwiseAddFunctor<Context>()(device.context(), device.Input(x, 1), device.Input(row), &y);
    math::ElementwiseAddToFunctor<Context>()(device.context(), device.Input(x).WithLod({}), &y);
    device.Expect(y, want);
  });
}

TEST(MathFunction, SetConstantFillsEveryTypeAndNothingElse) {
  for (int type = 0; type <= static_cast<int>(DataType::kFloat64); ++type) {
    const auto dtype = static_cast<DataType>(type);
    const double value = dtype == DataType::kBool ? 1 : IsFloat(dtype) ? 2.5 : 2;
    for (const int64_t width : {16, 1031}) {
      Array want(dtype, {3, width}, Lod{{0, 3}});
      for (int64_t i = 0; i < want.size(); ++i) want[i] = i % width < width - 3 ? value : 0;
      OnEveryDevice([&](Device& device) {
        Tensor x = device.Output(want).WithLod(want.lod);
        Tensor left = x.Columns(0, width - 3);
        Tensor none = x.Slice(1, 0);
        SetConstant(0)(device.context(), &x);
        SetConstant(2.5)(device.context(), &left);
        SetConstant(1)(device.context(), &none);
        device.Expect(x, want);
      });
    }
  }
}

TEST(MathFunction, SetConstantIsExactForInt64) {
  OnEveryDevice([&](Device& device) {
    Tensor x = device.Output({DataType::kInt64, {3}});
    SetConstant(INT64_MAX - 2)(device.context(), &x);
    const Tensor got = x.CopyTo(device.context(), Place::Cpu());
    for (const int64_t value : got.values<int64_t>()) EXPECT_EQ(value, INT64_MAX - 2);
  });
}

TEST(MathFunction, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Context& context = device.context();
    Tensor x = device.Input({DataType::kInt32, {2, 3}});
    Tensor out;
    device.ExpectError({"int32 cannot hold 2147483648"},
                       [&] { SetConstant(int64_t{1} << 31)(context, &x); });
    device.ExpectError({"int32 cannot hold nan"}, [&] { SetConstant(NAN)(context, &x); });
    device.ExpectError({"x must be set"}, [&] { SetConstant(0)(context, &out); });
    device.ExpectError({"rowwise_mean: x must"}, [&] { RowwiseMean()(context, x, &out); });
    device.ExpectError({"row must have 3 elements"},
                       [&] { math::RowwiseAddFunctor<Context>()(context, x, x, &out); });
    device.ExpectError({"total must have shape [1, 3]"}, [&] {
      math::ElementwiseAddToFunctor<Context>()(context, x.Slice(0, 1), &x);
    });
  });
}

}  // namespace
}  // namespace scull::test
