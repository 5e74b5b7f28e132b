#include "paddle/fluid/operators/math/elementwise.h"

#include <cmath>
#include <functional>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using Add = math::AddFunctor<Context>;
using AddGrad = math::AddGradFunctor<Context>;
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

// The element of an operand that element `index` of the output reads.
int64_t Source(const Shape& operand, const Shape& out, int64_t index) {
  int64_t source = 0;
  for (int axis = 0; axis < operand.rank(); ++axis) {
    const int64_t step = out.Product(out.rank() - operand.rank() + axis + 1, out.rank());
    source = source * operand[axis] + index / step % operand[axis];
  }
  return source;
}

Array Reference(const Array& x, const Array& y, const Shape& shape,
                const std::function<double(double, double)>& op = std::plus()) {
  Array out(x.dtype, shape);
  for (int64_t i = 0; i < out.size(); ++i) {
    out[i] = op(x[Source(x.shape, shape, i)], y[Source(y.shape, shape, i)]);
  }
  return out;
}

std::vector<DataType> NumberTypes() {
  std::vector<DataType> types = {DataType::kInt32, DataType::kInt64};
  for (const DataType dtype : kFloatAndHalfTypes) types.push_back(dtype);
  return types;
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

TEST(Elementwise, AddGradientMatchesCentralDifferences) {
  Random random;
  for (const DataType dtype : kFloatAndHalfTypes) {
    for (const Case& c : kCases) {
      Array x = random.Values(dtype, c.x);
      Array y = random.Values(dtype, c.y);
      const Array dout = random.Values(dtype, c.out);
      const auto loss = [&] { return Dot(Reference(x, y, c.out), dout); };
      const Array want_dx = NumericGradient(x, loss);
      const Array want_dy = NumericGradient(y, loss);
      const Bound bound = {.relative = 1, .absolute = IsHalf(dtype) ? 0.01 : 4, .floor = 1e-7};
      OnEveryDevice([&](Device& device) {
        Tensor dx = device.Output(x);
        Tensor dy = device.Output(y);
        AddGrad()(device.context(), device.Input(x), device.Input(y), device.Input(dout), &dx, &dy);
        device.Expect(dx, want_dx, bound);
        device.Expect(dy, want_dy, bound);
      });
    }
  }
}

TEST(Elementwise, AddGradientSumsLongAxesAndWorksInPlace) {
  Random random;
  const Array dout = random.Values(DataType::kInt32, {3, 2, 5000}, -1000, 1000);
  Array want(dout.dtype, {2, 1});
  for (int64_t i = 0; i < dout.size(); ++i) want[Source(want.shape, dout.shape, i)] += dout[i];
  OnEveryDevice([&](Device& device) {
    Tensor gradient = device.Input(dout);
    Tensor dy;
    AddGrad()(device.context(), gradient, device.Output(want), gradient, &gradient, &dy);
    device.Expect(gradient, dout);
    device.Expect(dy, want);
    AddGrad()(device.context(), device.Output(want), gradient, gradient, &dy, nullptr);
    device.Expect(dy, want);
  });
}

TEST(Elementwise, LessThanBroadcastsAndIsFalseForNan) {
  Random random;
  for (const DataType dtype : NumberTypes()) {
    for (const Case& c : kCases) {
      Array x = random.Values(dtype, c.x, -3, 3);
      const Array y = random.Values(dtype, c.y, -3, 3);
      if (IsFloat(dtype) && x.size() > 1) x[1] = NAN;
      const Array want(DataType::kBool, c.out, Reference(x, y, c.out, std::less()).values);
      OnEveryDevice([&](Device& device) {
        Tensor out = device.Output(want, c.gap);
        math::LessThanFunctor<Context>()(device.context(), device.Input(x, c.gap),
                                         device.Input(y, c.gap), &out);
        device.Expect(out, want);
      });
    }
  }
}

TEST(Elementwise, LogicalAndThenNotIsNand) {
  Random random;
  const auto bools = [&](const Shape& shape) {
    return Array(DataType::kBool, shape, random.Values(DataType::kInt32, shape, 0, 2).values);
  };
  for (const Case& c : kCases) {
    const Array x = bools(c.x);
    const Array y = bools(c.y);
    const Array want = Reference(x, y, c.out, [](double a, double b) { return 1 - a * b; });
    OnEveryDevice([&](Device& device) {
      Tensor out = device.Output(want);
      math::LogicalAndFunctor<Context>()(device.context(), device.Input(x, c.gap), device.Input(y),
                                         &out);
      math::LogicalNotFunctor<Context>()(device.context(), out, &out);
      device.Expect(out, want);
    });
  }
}

Array LogOf(Array x) {
  for (double& value : x.values) value = std::log(value);
  return x;
}

TEST(Elementwise, LogCoversItsWholeDomain) {
  Random random;
  for (const DataType dtype : kFloatAndHalfTypes) {
    std::vector<double> values = {0, -0.0, -1, 1, INFINITY, -INFINITY, NAN, 1e-42, 1e-310, 3e38};
    for (int i = 0; i < 301; ++i) values.push_back(std::exp((random.Uniform() - 0.5) * i / 2));
    const Array x(dtype, {std::ssize(values)}, values, LodOfLengths({0, std::ssize(values)}));
    OnEveryDevice([&](Device& device) {
      Tensor y = device.Input(x);
      math::LogFunctor<Context>()(device.context(), y, &y);
      device.Expect(y, LogOf(x), {.relative = IsHalf(dtype) ? 1.0 : 4.0});
    });
  }
}

TEST(Elementwise, LogGradientMatchesCentralDifferences) {
  Random random;
  for (const DataType dtype : kFloatAndHalfTypes) {
    for (const int64_t rows : {0, 3}) {
      Array x = random.Values(dtype, {rows, 19}, 0.5, 4);
      const Array dy = random.Values(dtype, x.shape);
      const Array want = NumericGradient(x, [&] { return Dot(LogOf(x), dy); });
      OnEveryDevice([&](Device& device) {
        Tensor dx = device.Output(x);
        math::LogGradFunctor<Context>()(device.context(), device.Input(x), device.Input(dy), &dx);
        device.Expect(dx, want, {.relative = 1, .floor = 1e-7});
      });
    }
  }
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
    device.ExpectError({"add: x and y must broadcast", "int32[2, 3] and int32[2]"},
                       [&] { Add()(context, x, row.Slice(0, 2), &out); });
    device.ExpectError({"y must be int32"}, [&] {
      Add()(context, x, device.Input({DataType::kInt64, {3}}), &out);
    });
    device.ExpectError({"out must not overlap y"}, [&] { Add()(context, x, row, &row); });
    device.ExpectError({"dout must have shape [2, 3]"},
                       [&] { AddGrad()(context, x, row, row, &out, nullptr); });
    device.ExpectError({"logical_and: x must be bool"},
                       [&] { math::LogicalAndFunctor<Context>()(context, x, x, &out); });
    device.ExpectError({"log: x must"}, [&] { math::LogFunctor<Context>()(context, x, &out); });
    device.ExpectError({"whole numbers, got 0.5"},
                       [&] { Scale({.scale = 0.5})(context, x, &out); });
  });
}

}  // namespace
}  // namespace scull::test
