#include "paddle/fluid/operators/math/softmax.h"

#include <algorithm>
#include <cmath>

#include "tests/harness/device.h"
#include "tests/harness/encoding.h"

namespace scull::test {
namespace {

using math::SoftmaxOptions;
using Functor = math::SoftmaxFunctor<Context>;
using GradFunctor = math::SoftmaxGradFunctor<Context>;

// Lines run along axis 1. Between them these reach every kernel of each device, with whole and with
// partial vectors.
const Shape kShapes[] = {{3, 1},      {300, 2},   {9, 7},      {19, 17},   {5, 33},    {9, 128},
                         {3, 301},    {2, 1024},  {2, 1501},   {2, 5000},  {1, 20011}, {70, 5, 3},
                         {1, 150, 2}, {2, 7, 40}, {1, 3, 601}, {1, 70, 36}};

// Calls `visit` with the indices of each line along axis 1.
void ForEachLine(const Shape& shape,
                 const std::function<void(const std::vector<int64_t>&)>& visit) {
  const int64_t inner = shape.Product(2, shape.rank());
  std::vector<int64_t> line(shape[1]);
  for (int64_t i = 0; i < shape[0] * inner; ++i) {
    for (int64_t j = 0; j < shape[1]; ++j) line[j] = (i / inner * shape[1] + j) * inner + i % inner;
    visit(line);
  }
}

Array Reference(bool log, Array x) {
  ForEachLine(x.shape, [&](const auto& line) {
    double max = -INFINITY;
    for (const int64_t i : line) max = std::max(max, x[i]);
    long double sum = 0;
    for (const int64_t i : line) sum += std::exp(x[i] - max);
    const auto total = static_cast<double>(sum);
    for (const int64_t i : line) {
      x[i] = log ? x[i] - max - std::log(total) : std::exp(x[i] - max) / total;
    }
  });
  return x;
}

Array GradientReference(bool log, const Array& y, Array dy) {
  ForEachLine(y.shape, [&](const auto& line) {
    long double sum = 0;
    for (const int64_t i : line) sum += log ? dy[i] : y[i] * dy[i];
    const auto total = static_cast<double>(sum);
    for (const int64_t i : line)
      dy[i] = log ? dy[i] - std::exp(y[i]) * total : y[i] * (dy[i] - total);
  });
  return dy;
}

// `spread` bounds max(x) - x over the finite logits.
void ExpectForward(const Array& x, double spread) {
  SCOPED_TRACE(fmt::format("{}{}", x.dtype, x.shape));
  for (const bool log : {false, true}) {
    const Array want = Reference(log, x);
    Bound bound = log ? Bound{.relative = 2, .absolute = 8} : Bound{.relative = 8 + spread};
    if (IsHalf(x.dtype)) bound = {.relative = 1, .floor = log ? 1e-6 : 0};
    bound.floor += SmallestNormal(x.dtype);
    OnEveryDevice([&](Device& device) {
      Tensor y = device.Output(want);
      Functor({.axis = 1, .log = log})(device.context(), device.Input(x), &y);
      device.Expect(y, want, bound);
    });
  }
}

TEST(Softmax, MatchesReference) {
  Random random;
  for (const DataType dtype : kFloatAndHalfTypes) {
    for (const Shape& shape : kShapes) ExpectForward(random.Values(dtype, shape, -3, 3), 6);
  }
}

TEST(Softmax, KeepsTheLodAndTakesEmptyTensors) {
  ExpectForward(Random().Ragged(DataType::kFloat32, {2, 0, 3}, 5), 2);
  for (const Shape& shape : {Shape{0, 4}, Shape{4, 0}, Shape{2, 3, 0}}) {
    ExpectForward({DataType::kFloat32, shape}, 0);
  }
}

TEST(Softmax, HasNoFloorAndDoesNotOverflow) {
  Random random;
  for (const Shape& shape : {Shape{9, 3}, Shape{2, 70}, Shape{1, 5000}, Shape{1, 4, 20}}) {
    ExpectForward(random.Values(DataType::kFloat32, shape, 900, 1100), 88);
  }
}

TEST(Softmax, StaysAccurateOnVeryLongLines) {
  // Many small equal terms after a large one are the worst case for a running sum.
  for (const Shape& shape : {Shape{1, 300000}, Shape{1, 30000, 2}}) {
    Array x(DataType::kFloat32, shape);
    x[0] = x[1] = 3;
    ExpectForward(x, 3);
  }
}

TEST(Softmax, TakesManyRowsThatAreTooWideForRegisters) {
  ExpectForward(Random().Values(DataType::kFloat32, {8, 16400}), 2);
}

TEST(Softmax, MasksMinusInfinityAndSpreadsNanOverItsLineOnly) {
  Random random;
  for (const Shape& shape : {Shape{5, 3}, Shape{5, 70}, Shape{5, 9000}, Shape{1, 9, 21}}) {
    Array x = random.Values(DataType::kFloat32, shape);
    int count = 0;
    ForEachLine(shape, [&](const auto& line) {
      const int kind = count++ % 5;
      if (kind == 0) x[line[1]] = NAN;
      if (kind == 1) x[line.back()] = INFINITY;
      const size_t masked = kind == 2 ? line.size() : kind == 3 ? line.size() - 2 : 0;
      for (size_t i = 0; i < masked; ++i) x[line[i]] = -INFINITY;
    });
    ExpectForward(x, 2);
  }
}

TEST(Softmax, TakesAScalarAndAnyAxis) {
  OnEveryDevice([&](Device& device) {
    const auto expect = [&](SoftmaxOptions options, const Shape& shape, double value) {
      Tensor x = device.Input({DataType::kFloat32, shape});
      Functor{options}(device.context(), x, &x);
      device.Expect(x, {DataType::kFloat32, shape, std::vector(shape.numel(), value)});
    };
    expect({}, {}, 1);
    expect({.axis = 0, .log = true}, {}, 0);
    expect({}, {2, 4, 8}, 0.125);
    expect({.axis = -2}, {2, 4, 8}, 0.25);
    expect({.axis = 0}, {2, 4, 8}, 0.5);
  });
}

TEST(Softmax, GradientMatchesCentralDifferencesAlsoInPlace) {
  Random random;
  for (const bool log : {false, true}) {
    for (const Shape& shape : {Shape{3, 5}, Shape{2, 19}, Shape{2, 4, 9}}) {
      Array x = random.Values(DataType::kFloat64, shape, -2, 2);
      const Array dy = random.Values(x.dtype, shape);
      const Array want = NumericGradient(x, [&] { return Dot(Reference(log, x), dy); });
      OnEveryDevice([&](Device& device) {
        Tensor y = device.Input(x);
        Tensor gradient = device.Input(dy);
        Functor({.axis = 1, .log = log})(device.context(), y, &y);
        GradFunctor({.axis = 1, .log = log})(device.context(), y, gradient, &gradient);
        device.Expect(gradient, want, kGradientBound);
      });
    }
  }
}

TEST(Softmax, GradientMatchesReference) {
  Random random;
  for (const DataType dtype : kFloatAndHalfTypes) {
    for (const Shape& shape : kShapes) {
      SCOPED_TRACE(fmt::format("{}{}", dtype, shape));
      for (const bool log : {false, true}) {
        const Array y(dtype, shape, Reference(log, random.Values(dtype, shape)).values);
        const Array dy = random.Values(dtype, shape);
        const Array want = GradientReference(log, y, dy);
        // Softmax's gradient shrinks with the length of a line, and so must its bound.
        const double scale = log ? 1 : 1.0 / static_cast<double>(shape[1]);
        OnEveryDevice([&](Device& device) {
          Tensor dx = device.Output(want);
          GradFunctor({.axis = 1, .log = log})(device.context(), device.Input(y), device.Input(dy),
                                               &dx);
          device.Expect(dx, want,
                        {.relative = 2, .absolute = 2 * scale, .floor = SmallestNormal(dtype)});
        });
      }
    }
  }
}

TEST(Softmax, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Tensor x = device.Input({DataType::kFloat32, {2, 3}});
    Tensor y;
    device.ExpectError({"log_softmax: axis must be from -2 to 1"},
                       [&] { Functor({.axis = 2, .log = true})(device.context(), x, &y); });
    device.ExpectError({"softmax: x must", "int32[2]"}, [&] {
      Functor()(device.context(), device.Input({DataType::kInt32, {2}}), &y);
    });
    device.ExpectError({"softmax_grad: dy must have shape [2, 3]"},
                       [&] { GradFunctor()(device.context(), x, x.Slice(0, 1), &y); });
  });
}

}  // namespace
}  // namespace scull::test
