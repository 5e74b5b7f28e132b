#include "paddle/fluid/operators/math/cross_entropy.h"

#include <algorithm>
#include <cmath>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using math::CrossEntropyOptions;
using Loss = math::CrossEntropyFunctor<Context>;
using Grad = math::CrossEntropyGradFunctor<Context>;

constexpr DataType kF32 = DataType::kFloat32;
constexpr DataType kI64 = DataType::kInt64;

struct Expected {
  Array loss;
  Array dx;
};

// For x of [outer, classes, inner].
Expected Reference(const CrossEntropyOptions& options, const Array& x, const Array& label,
                   const Array& dloss) {
  Expected want{{x.dtype, dloss.shape, x.lod}, {x.dtype, x.shape, x.lod}};
  const int64_t classes = x.shape[1];
  const int64_t inner = x.shape[2];
  for (int64_t line = 0; line < dloss.size(); ++line) {
    if (!options.soft_label && label[line] == static_cast<double>(options.ignore_index)) continue;
    const auto at = [&](int64_t k) { return (line / inner * classes + k) * inner + line % inner; };
    const auto weight = [&](int64_t k) -> double {
      return options.soft_label ? label[at(k)] : label[line] == static_cast<double>(k);
    };
    double max = -INFINITY;
    for (int64_t k = 0; k < classes; ++k) max = std::max(max, x[at(k)]);
    long double sum = 0;
    long double weights = 0;
    for (int64_t k = 0; k < classes; ++k) {
      sum += std::exp(x[at(k)] - max);
      weights += weight(k);
    }
    long double loss = 0;
    for (int64_t k = 0; k < classes; ++k) {
      const double value = x[at(k)];
      const long double log = options.from_logits ? value - max - std::log(sum) : std::log(value);
      if (weight(k) != 0) loss -= weight(k) * log;
      const long double slope =
          options.from_logits ? std::exp(log) * weights - weight(k) : -weight(k) / value;
      want.dx[at(k)] = static_cast<double>(dloss[line] * slope);
    }
    want.loss[line] = static_cast<double>(loss);
  }
  return want;
}

void Check(const CrossEntropyOptions& options, const Array& x, const Array& label) {
  const Array dloss = Random().Values(x.dtype, {x.shape[0], 1, x.shape[2]});
  const Expected want = Reference(options, x, label, dloss);
  OnEveryDevice([&](Device& device) {
    Tensor loss = device.Output(want.loss);
    Tensor dx = device.Output(want.dx);
    Loss{options}(device.context(), device.Input(x), device.Input(label), &loss);
    Grad{options}(device.context(), device.Input(x), device.Input(label), device.Input(dloss), &dx);
    device.Expect(loss, want.loss, {.relative = 4, .absolute = 16});
    device.Expect(dx, want.dx, {.relative = 8, .absolute = 8});
  });
}

void CheckEveryKind(DataType dtype, const Shape& shape) {
  SCOPED_TRACE(ToString(shape));
  Random random;
  const auto classes = static_cast<double>(shape[1]);
  const Array hard = random.Values(DataType::kInt32, {shape[0], 1, shape[2]}, 0, classes);
  const Array soft = random.Values(dtype, shape, 0, 3 / classes);
  for (const bool logits : {false, true}) {
    const Array x = random.Values(dtype, shape, logits ? -6 : 0.01, logits ? 6 : 1);
    Check({.axis = 1, .from_logits = logits, .ignore_index = 1}, x, hard);
    Check({.axis = -2, .from_logits = logits, .soft_label = true}, x, soft);
  }
}

TEST(CrossEntropy, MatchesReference) {
  for (const Shape& shape : {Shape{3, 1, 1}, {150, 3, 1}, {2, 9001, 1}, {0, 4, 1}, {3, 70, 11}}) {
    CheckEveryKind(kF32, shape);
  }
  for (const DataType dtype : kFloatAndHalfTypes) {
    CheckEveryKind(dtype, {5, 40, 1});
    CheckEveryKind(dtype, {2, 5, 3});
  }
}

TEST(CrossEntropy, GradientMatchesCentralDifferences) {
  Random random;
  Array x = random.Values(DataType::kFloat64, {2, 4, 3}, 0.2, 1);
  const Array label = random.Values(x.dtype, x.shape, 0, 1);
  const Array dloss = random.Values(x.dtype, {2, 1, 3});
  for (const bool logits : {false, true}) {
    const CrossEntropyOptions options{.axis = 1, .from_logits = logits, .soft_label = true};
    const Array want =
        NumericGradient(x, [&] { return Dot(Reference(options, x, label, dloss).loss, dloss); });
    OnEveryDevice([&](Device& device) {
      Tensor dx = device.Output(want);
      Grad{options}(device.context(), device.Input(x), device.Input(label), device.Input(dloss),
                    &dx);
      device.Expect(dx, want, kGradientBound);
    });
  }
}

TEST(CrossEntropy, TakesExtremeLogits) {
  for (const int64_t classes : {3, 37}) {
    Array x = Random().Values(kF32, {8, classes, 1});
    x.lod = Lod{{0, 3, 8}};
    const double odd[] = {-500, 500, -1e30, 1e30, -INFINITY, INFINITY, NAN, NAN};
    for (int64_t row = 0; row < 8; ++row) x[row * classes] = odd[row];
    for (const double tag : {0, 2}) {
      Array label(kI64, {8, 1, 1}, std::vector(8, tag));
      label[7] = -100;
      Check({.axis = 1, .from_logits = true}, x, label);
    }
    Array soft(kF32, x.shape);
    for (int64_t row = 0; row < 8; ++row) soft[row * classes + 1] = 1;
    Check({.axis = 1, .from_logits = true, .soft_label = true}, x, soft);
  }
}

TEST(CrossEntropy, BoundsTheLogarithmOfZeroAndGivesTheMatchedProbability) {
  const Array p(kF32, {3, 2}, {0, 1, 0, 1, 0.5, 0.5});
  const Array label(kI64, {3}, {0, 1, -100});
  OnEveryDevice([&](Device& device) {
    Tensor loss, matched;
    Loss()(device.context(), device.Input(p), device.Input(label), &loss, &matched);
    device.Expect(loss, {kF32, {3}, {1e20, 0, 0}});
    device.Expect(matched, {kF32, {3}, {0, 1, 0}});
  });
}

TEST(CrossEntropy, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const auto expect_error = [&](const char* words, const Shape& shape, const Array& label) {
      Tensor loss;
      device.ExpectError({words}, [&] {
        Loss({.from_logits = true})(device.context(), device.Input({kF32, shape}),
                                    device.Input(label), &loss);
      });
    };
    expect_error("got 3 at 1", {2, 3}, {kI64, {2, 1}, {0, 3}});
    expect_error("got -1 at 0", {2, 3}, {kI64, {2, 1}, {-1, 0}});
    expect_error("label must", {2, 3}, {kI64, {3, 1}});
    expect_error("at least one class", {2, 0}, {kI64, {2, 1}});
  });
}

}  // namespace
}  // namespace scull::test
