#include "paddle/fluid/operators/math/activation_functions.h"

#include "tests/harness/activation_reference.h"
#include "tests/harness/device.h"
#include "tests/harness/encoding.h"

namespace scull::test {
namespace {

using math::Activation;
using Functor = math::ActivationFunctor<Context>;
using GradFunctor = math::ActivationGradFunctor<Context>;

Array Reference(Activation activation, Array x) {
  for (double& value : x.values) value = Activate(activation, value);
  return x;
}

void ExpectForward(const Array& x) {
  for (const Activation activation : kActivations) {
    SCOPED_TRACE(static_cast<int>(activation));
    const Array want = Reference(activation, x);
    OnEveryDevice([&](Device& device) {
      Tensor y = device.Output(want);
      Functor{activation}(device.context(), device.Input(x), &y);
      device.Expect(y, want, {.relative = 4, .floor = 2 * SmallestNormal(x.dtype)});
    });
  }
}

TEST(Activation, MatchesReferenceAtEveryTailLength) {
  Random random;
  for (const DataType dtype : kFloatAndHalfTypes) {
    for (const int64_t size : {0, 1, 3, 16, 37}) ExpectForward(random.Values(dtype, {size}, -4, 4));
    ExpectForward(random.Ragged(dtype, {30, 0, 41}, 57, -25, 25));
  }
}

TEST(Activation, KeepsRelativeAccuracyNearZeroAndFarFromIt) {
  std::vector<double> values = {0, NAN, INFINITY, -INFINITY};
  for (int step = -300; step < 120; ++step) {
    values.push_back(std::pow(1.3, step));
    values.push_back(-values.back());
  }
  for (const DataType dtype : kFloatTypes) ExpectForward({dtype, {std::ssize(values)}, values});
}

TEST(Activation, GradientMatchesCentralDifferencesAlsoInPlace) {
  Random random;
  for (const DataType dtype : kFloatAndHalfTypes) {
    for (const Activation activation : kActivations) {
      Array x = random.Values(dtype, {3, 13}, -3, 3);
      const Array dy = random.Values(dtype, x.shape);
      const Array want = NumericGradient(x, [&] { return Dot(Reference(activation, x), dy); });
      OnEveryDevice([&](Device& device) {
        Tensor y = device.Input(x);
        Tensor gradient = device.Input(dy);
        Functor{activation}(device.context(), y, &y);
        GradFunctor{activation}(device.context(), y, gradient, &gradient);
        device.Expect(gradient, want, {.absolute = 4, .floor = kGradientBound.floor});
      });
    }
  }
}

TEST(Activation, RejectsBadArguments) {
  EXPECT_EQ(math::ParseActivation("sigmoid"), Activation::kClampedSigmoid);
  ExpectError({"unknown activation 'gelu'"}, [] { math::ParseActivation("gelu"); });
  OnEveryDevice([&](Device& device) {
    const Tensor x = device.Input({DataType::kFloat32, {4}});
    const Functor relu(Activation::kRelu);
    Tensor y;
    device.ExpectError({"activation: x must", "int64[4]"}, [&] {
      relu(device.context(), device.Input({DataType::kInt64, {4}}), &y);
    });
    device.ExpectError({"dy must have shape [4], got float32[3]"}, [&] {
      GradFunctor{Activation::kRelu}(device.context(), x, x.Slice(0, 3), &y);
    });
    Tensor shifted = x.Slice(1, 3);
    device.ExpectError({"y must not overlap x"},
                       [&] { relu(device.context(), x.Slice(0, 3), &shifted); });
  });
}

}  // namespace
}  // namespace scull::test
