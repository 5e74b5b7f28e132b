#include "paddle/fluid/operators/math/elementwise.h"

#include <cmath>
#include <functional>

#include "tests/operators/math/pointwise_reference.h"

namespace scull::test {
namespace {

using Add = math::AddFunctor<Context>;
using Binary = math::BinaryFunctor<Context>;
using BinaryGrad = math::BinaryGradFunctor<Context>;
using Op = math::BinaryOp;
using Scale = math::ScaleFunctor<Context>;

struct Case {
  Shape x;
  Shape y;
  Shape out;
  int64_t gap = 0;
};

const Case kCases[] = {
    {{}, {}, {}},
    {{3, 37}, {3, 37}, {3, 37}},
    {{5, 24}, {24}, {5, 24}, 8},
    {{2, 3}, {}, {2, 3}},
    {{1}, {70}, {70}},
    {{6, 1}, {6, 1}, {6, 1}, 3},
    {{5, 1}, {1, 16}, {5, 16}},
    {{2, 1, 4}, {3, 1}, {2, 3, 4}, 1},
    {{2, 3, 4, 2}, {3, 1, 1}, {2, 3, 4, 2}},
    {{2, 1, 2, 1, 3}, {1, 3, 1, 2, 1}, {2, 3, 2, 2, 3}},
    {{0, 3}, {3}, {0, 3}},
    {{2, 1}, {3, 1, 0}, {3, 2, 0}},
};

Array Reference(const Array& x, const Array& y, const Shape& shape,
                const std::function<double(double, double)>& op = std::plus()) {
  Array out(x.dtype, shape);
  for (int64_t i = 0; i < out.size(); ++i) {
    out[i] = op(x[Source(x.shape, shape, i)], y[Source(y.shape, shape, i)]);
  }
  return out;
}

TEST(Elementwise, AddBroadcastsEitherOperand) {
  Random random;
  for (const DataType dtype : NumberTypes()) {
    for (const Case& c : kCases) {
      const Array x = random.Values(dtype, c.x, -100, 100);
      const Array y = random.Values(dtype, c.y, -100, 100);
      const Array want(dtype, c.out, Reference(x, y, c.out).values);
      OnEveryDevice([&](Device& device) {
        Tensor out = device.Output(want, c.gap);
        Add()(device.context(), device.Input(x, c.gap), device.Input(y, c.gap), &out);
        device.Expect(out, want);
        out = device.Output(want);
        Add()(device.context(), device.Input(y), device.Input(x), &out);
        device.Expect(out, want);
      });
    }
  }
}

TEST(Elementwise, AddWorksInPlaceAndKeepsSequences) {
  Random random;
  Array x = random.Ragged(DataType::kFloat32, {40, 0, 31}, 57);
  x[5] = NAN;
  const Array bias = random.Values(x.dtype, {57});
  const Array want(x.dtype, x.shape, Reference(x, bias, x.shape).values, x.lod);
  OnEveryDevice([&](Device& device) {
    Tensor sum = device.Input(x);
    Add()(device.context(), sum, device.Input(bias), &sum);
    device.Expect(sum, want);
  });
}

TEST(Elementwise, NarrowRowsRepeatOverManyPixels) {
  Random random;
  for (const int64_t channels : {3, 8, 24}) {
    const Array x = random.Values(DataType::kFloat32, {2, 19, 15, channels});
    const Array y = random.Values(x.dtype, {channels == 8 ? 1 : 2, 1, 1, channels});
    const Array want(x.dtype, x.shape, Reference(y, x, x.shape, std::minus()).values);
    const Array less(DataType::kBool, x.shape, Reference(x, y, x.shape, std::less()).values);
    OnEveryDevice([&](Device& device) {
      Tensor image = device.Input(x);
      Tensor mask = device.Output(less);
      Binary{Op::kLessThan}(device.context(), image, device.Input(y), &mask);
      Binary{Op::kSubtract}(device.context(), device.Input(y), image, &image);
      device.Expect(mask, less);
      device.Expect(image, want);
    });
  }
}

struct Definition {
  Op op;
  std::function<double(double, double)> function;
};

double Modulo(double x, double y) {
  const double remainder = std::fmod(x, y);
  return remainder * y < 0 ? remainder + y : remainder;
}

const Definition kDifferentiable[] = {
    {Op::kAdd, std::plus()},
    {Op::kSubtract, std::minus()},
    {Op::kMultiply, std::multiplies()},
    {Op::kDivide, std::divides()},
    {Op::kModulo, Modulo},
    {Op::kMax, [](double x, double y) { return std::isunordered(x, y) ? NAN : std::max(x, y); }},
    {Op::kMin, [](double x, double y) { return std::isunordered(x, y) ? NAN : std::min(x, y); }},
    {Op::kPow, [](double x, double y) { return std::pow(x, y); }},
};

const Definition kOthers[] = {
    {Op::kRemainder, [](double x, double y) { return std::fmod(x, y); }},
    {Op::kFloorDivide, [](double x, double y) { return std::floor(x / y); }},
    {Op::kEqual, std::equal_to()},
    {Op::kNotEqual, std::not_equal_to()},
    {Op::kLessThan, std::less()},
    {Op::kLessEqual, std::less_equal()},
    {Op::kGreaterThan, std::greater()},
    {Op::kGreaterEqual, std::greater_equal()},
};

// Every pair of a column of x and a row of y.
void ExpectTable(const Definition& definition, const Array& x, const Array& y) {
  SCOPED_TRACE(static_cast<int>(definition.op));
  const Shape shape = {x.size(), y.size()};
  const DataType dtype = definition.op >= Op::kEqual ? DataType::kBool : x.dtype;
  std::vector<double> values = Reference(x, y, shape, definition.function).values;
  for (double& value : values) value = IsFloat(dtype) ? value : std::trunc(value);
  const Array want(dtype, shape, values);
  const bool inexact = definition.op == Op::kPow && IsFloat(dtype);
  OnEveryDevice([&](Device& device) {
    Tensor out = device.Output(want, /*gap=*/1);
    Binary{definition.op}(device.context(), device.Input(x), device.Input(y), &out);
    device.Expect(out, want, {.relative = inexact ? 4.0 : 0.0});
  });
}

TEST(Elementwise, EachOperationMatchesItsDefinition) {
  for (const DataType dtype : NumberTypes()) {
    Array x(dtype, {7, 1}, {-7, -2, -1, 1, 2, 6, 7});
    Array y(dtype, {18}, {-4, -3, -2, -1, 1, 2, 3, 4, 5, -5, 6, -6, 7, -7, 1, 2, 3, 4});
    if (IsFloat(dtype)) {
      x[0] = y[14] = NAN;
      x[5] = 0;
      y[17] = -0.375;
    }
    for (const Definition& definition : kDifferentiable) ExpectTable(definition, x, y);
    for (const Definition& definition : kOthers) ExpectTable(definition, x, y);
  }
}

TEST(Elementwise, BoolsCombineAndCompare) {
  Random random;
  const Array x(DataType::kBool, {2, 1}, std::vector<double>{0, 1});
  const Array y = RandomBools(random, {70});
  ExpectTable({Op::kLogicalAnd, std::logical_and()}, x, y);
  ExpectTable({Op::kLogicalOr, std::logical_or()}, x, y);
  ExpectTable({Op::kLogicalXor, std::not_equal_to()}, x, y);
  ExpectTable({Op::kGreaterEqual, std::greater_equal()}, x, y);
  OnEveryDevice([&](Device& device) {
    Tensor out = device.Input(y);
    math::LogicalNotFunctor<Context>()(device.context(), out, &out);
    device.Expect(out, Reference(y, y, y.shape, [](double a, double) { return 1 - a; }));
  });
}

TEST(Elementwise, TheLowestIntegerOverMinusOneWraps) {
  const Array x(DataType::kInt32, {1, 1}, std::vector<double>{INT32_MIN});
  const Array y(DataType::kInt32, {1}, std::vector<double>{-1});
  ExpectTable({Op::kFloorDivide, [](double a, double) { return a; }}, x, y);
  ExpectTable({Op::kModulo, Modulo}, x, y);
}

void ExpectGradients(const Definition& definition, DataType dtype, const Case& c) {
  SCOPED_TRACE(static_cast<int>(definition.op));
  // Even and odd sixteenths, which keep clear of the kinks of kMax, kMin and kModulo.
  Random random;
  Array x = random.Values(dtype, c.x, 5, 16);
  Array y = random.Values(dtype, c.y, 4, 16);
  for (double& value : x.values) value = (2 * std::floor(value) + 1) / 16;
  for (double& value : y.values) value = std::floor(value) / 8;
  const Array dout = random.Values(dtype, c.out);
  const auto loss = [&] { return Dot(Reference(x, y, c.out, definition.function), dout); };
  const Array want_dx = NumericGradient(x, loss);
  const Array want_dy = NumericGradient(y, loss);
  const Bound bound = {.relative = 4, .absolute = IsHalf(dtype) ? 4.0 : 16.0, .floor = 1e-7};
  OnEveryDevice([&](Device& device) {
    Tensor dx = device.Output(x);
    Tensor dy = device.Output(y);
    const BinaryGrad gradient(definition.op);
    gradient(device.context(), device.Input(x, c.gap), device.Input(y), device.Input(dout), &dx,
             nullptr);
    gradient(device.context(), device.Input(x), device.Input(y, c.gap), device.Input(dout), nullptr,
             &dy);
    device.Expect(dx, want_dx, bound);
    device.Expect(dy, want_dy, bound);
  });
}

TEST(Elementwise, GradientsMatchCentralDifferences) {
  for (const Case& c : kCases) ExpectGradients(kDifferentiable[2], DataType::kFloat32, c);
  for (const DataType dtype : kFloatAndHalfTypes) {
    for (const Definition& definition : kDifferentiable) {
      ExpectGradients(definition, dtype, {{3, 5}, {5}, {3, 5}, 1});
    }
  }
}

TEST(Elementwise, PowGradientIsFiniteAtZero) {
  const Array x(DataType::kFloat32, {3});
  const Array y(x.dtype, {3}, {0, 1, 2});
  const Array ones(x.dtype, {3}, {1, 1, 1});
  OnEveryDevice([&](Device& device) {
    Tensor dx;
    Tensor dy;
    BinaryGrad{Op::kPow}(device.context(), device.Input(x), device.Input(y), device.Input(ones),
                         &dx, &dy);
    device.Expect(dx, Array(x.dtype, {3}, {0, 1, 0}));
    device.Expect(dy, x);
  });
}

TEST(Elementwise, ScaleAddsTheBiasOnEitherSide) {
  Random random;
  for (const DataType dtype : NumberTypes()) {
    for (const int64_t rows : {0, 1, 16}) {
      const Array x = random.Ragged(dtype, {rows}, 37, 1, 100);
      const math::ScaleOptions options = {
          .scale = IsFloat(dtype) ? 0.375 : -3, .bias = 7, .bias_after_scale = rows == 1};
      Array want = x;
      for (double& v : want.values) {
        v = options.bias_after_scale ? options.scale * v + 7 : options.scale * (v + 7);
      }
      OnEveryDevice([&](Device& device) {
        Tensor y = device.Input(x);
        Scale{options}(device.context(), y, &y);
        device.Expect(y, want, {.relative = IsFloat(dtype) ? 1.0 : 0.0});
      });
    }
  }
}

TEST(Elementwise, Int64IsExactAndWraps) {
  const int64_t values[] = {(int64_t{1} << 60) + 1, INT64_MAX};
  OnEveryDevice([&](Device& device) {
    const Context& context = device.context();
    const Tensor x = Tensor::Borrow(values, {2}).CopyTo(context, context.place());
    Tensor y;
    Scale({.scale = 3, .bias = -1})(context, x, &y);
    Add()(context, x, y, &y);
    const Tensor got = y.CopyTo(context, Place::Cpu());
    EXPECT_EQ(got.data<int64_t>()[0], 4 * values[0] - 1);
    EXPECT_EQ(got.data<int64_t>()[1], -5);
  });
}

TEST(Elementwise, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Context& context = device.context();
    const Tensor x = device.Input({DataType::kInt32, {2, 3}});
    Tensor row = device.Input({DataType::kInt32, {3}});
    Tensor out;
    device.ExpectError({"x and y must broadcast", "[2, 3] and [2]"},
                       [&] { Add()(context, x, row.Slice(0, 2), &out); });
    device.ExpectError({"y must be int32"}, [&] {
      Add()(context, x, device.Input({DataType::kInt64, {3}}), &out);
    });
    device.ExpectError({"out must not overlap y"}, [&] { Add()(context, x, row, &row); });
    const Tensor real = device.Input({DataType::kFloat32, {3}});
    device.ExpectError({"dout must have shape [3]"}, [&] {
      BinaryGrad{Op::kAdd}(context, real, real, real.Slice(0, 2), &out, nullptr);
    });
    device.ExpectError({"no gradient"}, [&] {
      BinaryGrad{Op::kFloorDivide}(context, real, real, real, &out, nullptr);
    });
    device.ExpectError({"x must be bool"}, [&] { Binary{Op::kLogicalAnd}(context, x, x, &out); });
    for (const Op op : {Op::kDivide, Op::kRemainder, Op::kFloorDivide, Op::kModulo}) {
      device.ExpectError({"division by zero"}, [&] { Binary{op}(context, x, row, &out); });
    }
    device.ExpectError({"whole numbers, got 0.5"},
                       [&] { Scale({.scale = 0.5})(context, x, &out); });
  });
}

}  // namespace
}  // namespace scull::test
