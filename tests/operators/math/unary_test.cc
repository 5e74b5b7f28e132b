#include "paddle/fluid/operators/math/unary.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using Unary = math::UnaryFunctor<Context>;
using UnaryGrad = math::UnaryGradFunctor<Context>;
using Op = math::UnaryOp;

double Gelu(double x) { return x * (std::erfc(-x / std::numbers::sqrt2) / 2); }

double GeluTanh(double x) {
  return x / (1 + std::exp(-std::sqrt(8 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
}

struct Case {
  math::UnaryOptions options;
  double (*function)(double);
  double low = -7;  // of the inputs, which end at 7

  Array Reference(Array x) const {
    for (double& value : x.values) value = function(value);
    return x;
  }
};

const Case kCases[] = {
    {{Op::kAbs}, [](double x) { return std::abs(x); }},
    {{Op::kPow, 2}, [](double x) { return x * x; }},
    {{Op::kPow, 3}, [](double x) { return x * x * x; }},
    {{Op::kPow, 0}, [](double) { return 1.0; }},
    {{Op::kClip, -2, 3}, [](double x) { return std::clamp(x, -2.0, 3.0); }},
    {{Op::kFloor}, [](double x) { return std::floor(x); }},
    {{Op::kCeil}, [](double x) { return std::ceil(x); }},
    // Floats only from here.
    {{Op::kPow, -1.25}, [](double x) { return std::pow(x, -1.25); }, 0.5},
    {{Op::kPow, -1}, [](double x) { return 1 / x; }, 0.5},
    {{Op::kExp}, [](double x) { return std::exp(x); }},
    {{Op::kLog}, [](double x) { return std::log(x); }, 0.5},
    {{Op::kSqrt}, [](double x) { return std::sqrt(x); }, 0.5},
    {{Op::kRsqrt}, [](double x) { return 1 / std::sqrt(x); }, 0.5},
    {{Op::kLeakyRelu, 0.25, 1.5}, [](double x) { return x * (x < 0 ? 0.25 : 1.5); }},
    {{Op::kHardSigmoid, 0.25, 0.5}, [](double x) { return std::clamp(x / 4 + 0.5, 0.0, 1.0); }},
    {{Op::kHardSwish, 3, 5, 6}, [](double x) { return x * (std::clamp(x + 3, 0.0, 5.0) / 6); }},
    {{Op::kSwish, 2}, [](double x) { return x / (1 + std::exp(-2 * x)); }},
    {{Op::kGelu}, Gelu},
    {{Op::kGeluTanh}, GeluTanh},
};

// Odd sixteenths, which every type holds and which keep clear of the kinks.
Array Inputs(DataType dtype, double low) {
  Array x = Random().Ragged(dtype, {2, 0, 1}, 23, 8 * low, 55);
  for (double& value : x.values) value = (2 * std::floor(value) + 1) / 16;
  return x;
}

TEST(Unary, MatchesTheDefinitionsAndTheirCentralDifferences) {
  for (const DataType dtype : kFloatAndHalfTypes) {
    for (const Case& c : kCases) {
      SCOPED_TRACE(&c - kCases);
      Array x = Inputs(dtype, c.low);
      const Array dy = Random(2).Values(dtype, x.shape);
      const Array want_dx = NumericGradient(x, [&] { return Dot(c.Reference(x), dy); });
      OnEveryDevice([&](Device& device) {
        Tensor y = device.Input(x);
        Tensor dx = device.Output(x);
        UnaryGrad{c.options}(device.context(), y, device.Input(dy), &dx);
        Unary{c.options}(device.context(), y, &y);
        device.Expect(y, c.Reference(x), {.relative = IsHalf(dtype) ? 1.0 : 4.0, .absolute = 0.5});
        // The slopes of the gates magnify the rounding of 1 - sigmoid.
        const double absolute = IsHalf(dtype) ? 0.5 : 32;
        device.Expect(dx, want_dx, {.relative = 4, .absolute = absolute, .floor = 1e-6});
      });
    }
  }
}

TEST(Unary, CoversExtremeInputs) {
  const Array x(DataType::kFloat32, {12},
                {NAN, INFINITY, -INFINITY, 0, -0.0, -1, 1e-30, -1e-9, 200, -200, 1e12, -1e12});
  for (const Case& c : kCases) {
    SCOPED_TRACE(&c - kCases);
    const Array want(x.dtype, x.shape, c.Reference(x).values);
    OnEveryDevice([&](Device& device) {
      Tensor y = device.Output(x);
      Unary{c.options}(device.context(), device.Input(x), &y);
      device.Expect(y, want, {.relative = 4});
      Unary{c.options}(device.context(), device.Input({x.dtype, {0, 3}}), &(y = Tensor()));
      device.Expect(y, {x.dtype, {0, 3}});
    });
  }
}

TEST(Unary, LogCoversItsWholeDomain) {
  Random random;
  std::vector<double> values = {1, 1e-42, 3e38};
  for (int i = 0; i < 301; ++i) values.push_back(std::exp((random.Uniform() - 0.5) * i / 2));
  const Array x(DataType::kFloat32, {std::ssize(values)}, values);
  const Case log = {{Op::kLog}, [](double value) { return std::log(value); }};
  OnEveryDevice([&](Device& device) {
    Tensor y;
    Unary{log.options}(device.context(), device.Input(x), &y);
    device.Expect(y, log.Reference(x), {.relative = 4});
  });
}

TEST(Unary, GatesKeepTheirTailsAndSaturateTheirGradients) {
  const Array tail = Random().Values(DataType::kFloat32, {200}, -9, 0);
  const Array far(tail.dtype, {4}, {-3e38, -1e4, 1e4, 3e38});
  const Array ones(tail.dtype, {4}, {1, 1, 1, 1});
  for (const Case& c : kCases) {
    if (c.options.op < Op::kSwish) continue;
    OnEveryDevice([&](Device& device) {
      Tensor out;
      Unary{c.options}(device.context(), device.Input(tail), &out);
      // At -9 the gelus magnify an error in x by up to 170.
      device.Expect(out, c.Reference(tail), {.relative = 170});
      UnaryGrad{c.options}(device.context(), device.Input(far), device.Input(ones), &out);
      device.Expect(out, Array(far.dtype, {4}, {0, 0, 1, 1}));
    });
  }
}

TEST(Unary, IsExactOnIntegers) {
  for (const DataType dtype : {DataType::kInt32, DataType::kInt64}) {
    const Array x = Random().Values(dtype, {21}, -9, 9);
    OnEveryDevice([&](Device& device) {
      Tensor y;
      for (const Case& c : std::span(kCases, 7)) {
        Unary{c.options}(device.context(), device.Input(x), &y);
        device.Expect(y, c.Reference(x));
      }
      Unary({Op::kClip, -INFINITY, 3e38})(device.context(), device.Input(x), &y);
      device.Expect(y, x);
    });
  }
}

TEST(Unary, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Context& context = device.context();
    const Tensor x = device.Input({DataType::kInt32, {3}});
    Tensor y;
    device.ExpectError({"unary: x must", "float"}, [&] { Unary({Op::kLog})(context, x, &y); });
    device.ExpectError({"in order, got 2 and 1"}, [&] {
      Unary({Op::kClip, 2, 1})(context, x, &y);
    });
    device.ExpectError({"unary_grad: x must"}, [&] { UnaryGrad({Op::kAbs})(context, x, x, &y); });
  });
}

}  // namespace
}  // namespace scull::test
