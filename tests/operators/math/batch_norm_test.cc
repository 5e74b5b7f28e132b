#include "paddle/fluid/operators/math/batch_norm.h"

#include <cmath>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using Functor = math::BatchNormFunctor<Context>;
using GradFunctor = math::BatchNormGradFunctor<Context>;

struct Case {
  Case(DataType dtype, const Shape& shape, bool channels_last, double level = 0)
      : options{.epsilon = 1e-3, .channels_last = channels_last} {
    Random random;
    const Shape channels = {channels_last ? shape.back() : shape[1]};
    x = random.Values(dtype, shape, level - 1, level + 1);
    mean = random.Values(dtype, channels, level - 1, level + 1);
    variance = random.Values(dtype, channels, 0.5, 2);
    scale = random.Values(dtype, channels);
    bias = random.Values(dtype, channels);
  }

  Array Reference() const {
    const int64_t inner = options.channels_last ? 1 : x.shape.Product(2, x.shape.rank());
    Array y(x.dtype, x.shape);
    for (int64_t i = 0; i < y.size(); ++i) {
      const int64_t c = i / inner % mean.size();
      y[i] = (x[i] - mean[c]) / std::sqrt(variance[c] + options.epsilon) * scale[c] + bias[c];
    }
    return y;
  }

  std::vector<Tensor> Parameters(const Device& device) const {
    return {device.Input(mean), device.Input(variance), device.Input(scale), device.Input(bias)};
  }

  math::BatchNormOptions options;
  Array x, mean, variance, scale, bias;
};

void ExpectReference(const Case& test) {
  const Array want = test.Reference();
  OnEveryDevice([&](Device& device) {
    const std::vector<Tensor> p = test.Parameters(device);
    Tensor y = device.Output(want);
    Functor(test.options)(device.context(), device.Input(test.x), {&p[0], &p[1], &p[2], &p[3]}, &y);
    device.Expect(y, want, {.relative = 3, .absolute = 3});
  });
}

TEST(BatchNorm, MatchesReference) {
  const Shape shapes[] = {{5, 67}, {2, 3, 1}, {2, 5, 7, 3}, {1, 2, 3, 2, 19}, {0, 3}, {2, 3, 0}};
  for (const Shape& shape : shapes) {
    for (const DataType dtype : kFloatAndHalfTypes) {
      for (const bool channels_last : {false, true}) ExpectReference({dtype, shape, channels_last});
    }
  }
}

TEST(BatchNorm, DoesNotCancelALargeMeanOrSpreadNan) {
  Case test(DataType::kFloat32, {2, 3, 9}, false, /*level=*/1e5);
  test.x[4] = NAN;
  test.x[11] = INFINITY;
  ExpectReference(test);
}

TEST(BatchNorm, GradientMatchesCentralDifferences) {
  for (const Shape& shape : {Shape{2, 3, 5}, Shape{0, 2, 2}}) {
    for (const DataType dtype : kFloatAndHalfTypes) {
      for (const bool channels_last : {false, true}) {
        Case test(dtype, shape, channels_last);
        const Array dy = Random(2).Values(dtype, shape);
        const auto loss = [&] { return Dot(test.Reference(), dy); };
        const Array want[] = {NumericGradient(test.x, loss), NumericGradient(test.scale, loss),
                              NumericGradient(test.bias, loss)};
        OnEveryDevice([&](Device& device) {
          const std::vector<Tensor> p = test.Parameters(device);
          Tensor got[] = {device.Input(dy), device.Output(want[1]), device.Output(want[2])};
          GradFunctor(test.options)(device.context(), device.Input(test.x),
                                    {&p[0], &p[1], &p[2], &p[3]}, got[0], {got, got + 1, got + 2});
          for (int i = 0; i < 3; ++i) device.Expect(got[i], want[i], {4, 4, kGradientBound.floor});
        });
      }
    }
  }
}

TEST(BatchNorm, GradientOfManyEmptyPlanesIsZero) {
  const Array zeros(DataType::kFloat32, {3});
  OnEveryDevice([&](Device& device) {
    const Tensor x(device.context(), zeros.dtype, {int64_t{1} << 50, 3, 0});
    const Tensor variance = device.Input(zeros);
    Tensor dscale = device.Output(zeros), dbias = device.Output(zeros);
    GradFunctor()(device.context(), x, {.variance = &variance}, x, {nullptr, &dscale, &dbias});
    device.Expect(dscale, zeros);
    device.Expect(dbias, zeros);
  });
}

TEST(BatchNorm, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Context& context = device.context();
    const Tensor x = device.Input({DataType::kFloat32, {3, 2}});
    const Tensor three = device.Input({DataType::kFloat32, {3}});
    Tensor y;
    device.ExpectError({"variance is missing"}, [&] { Functor()(context, x, {}, &y); });
    device.ExpectError({"variance must"}, [&] { Functor()(context, x, {.variance = &three}, &y); });
    device.ExpectError({"rank 2 to 5"}, [&] { Functor()(context, three, {.variance = &x}, &y); });
  });
}

}  // namespace
}  // namespace scull::test
