#include "paddle/fluid/operators/math/batch_norm_training.h"

#include <cmath>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using Functor = math::BatchNormTrainingFunctor<Context>;
using GradFunctor = math::BatchNormTrainingGradFunctor<Context>;

constexpr double kMomentum = 0.75;

struct Results {
  Array y, mean, inverse_deviation, running_mean, running_variance;
};

struct Case {
  Case(DataType dtype, const Shape& shape, bool channels_last, double level = 0)
      : options{.epsilon = 1e-2, .channels_last = channels_last} {
    Random random;
    const Shape channels = {channels_last ? shape.back() : shape[1]};
    x = random.Values(dtype, shape, level - 2, level + 2);
    mean = random.Values(dtype, channels);
    variance = random.Values(dtype, channels, 0.5, 2);
    scale = random.Values(dtype, channels);
    bias = random.Values(dtype, channels);
  }

  Results Reference() const {
    const int64_t inner = options.channels_last ? 1 : x.shape.Product(2, x.shape.rank());
    const int64_t channels = mean.size();
    const int64_t count = x.size() / channels;
    Results want = {x, mean, mean, mean, variance};
    for (int64_t c = 0; c < channels; ++c) {
      const auto at = [&](int64_t i) { return (i / inner * channels + c) * inner + i % inner; };
      long double sum = 0, squares = 0;
      for (int64_t i = 0; i < count; ++i) sum += x[at(i)];
      const double center = want.mean[c] = count > 0 ? static_cast<double>(sum / count) : 0;
      for (int64_t i = 0; i < count; ++i) squares += (x[at(i)] - center) * (x[at(i)] - center);
      const double spread = count > 0 ? static_cast<double>(squares / count) : 0;
      const double inverse = want.inverse_deviation[c] = 1 / std::sqrt(spread + options.epsilon);
      if (count == 0) continue;
      for (int64_t i = 0; i < count; ++i) {
        want.y[at(i)] = (x[at(i)] - center) * inverse * scale[c] + bias[c];
      }
      want.running_mean[c] = kMomentum * mean[c] + (1 - kMomentum) * center;
      want.running_variance[c] = kMomentum * variance[c] + (1 - kMomentum) * spread;
    }
    return want;
  }

  math::BatchNormOptions options;
  Array x, mean, variance, scale, bias;
};

// The running statistics are updated in place.
void ExpectReference(const Case& test, double level = 0) {
  const Results want = test.Reference();
  OnEveryDevice([&](Device& device) {
    Tensor mean = device.Input(test.mean), variance = device.Input(test.variance);
    const Tensor scale = device.Input(test.scale), bias = device.Input(test.bias);
    Tensor y = device.Output(want.y), batch_mean, inverse_deviation;
    Functor(test.options, kMomentum)(device.context(), device.Input(test.x),
                                     {&mean, &variance, &scale, &bias}, &y,
                                     {&batch_mean, &inverse_deviation, &mean, &variance});
    device.Expect(y, want.y, {.relative = 32, .absolute = 32 + level});
    device.Expect(batch_mean, want.mean, {16, 16});
    device.Expect(inverse_deviation, want.inverse_deviation, {32});
    device.Expect(mean, want.running_mean, {16, 16});
    device.Expect(variance, want.running_variance, {32});
  });
}

TEST(BatchNormTraining, MatchesReference) {
  const Shape shapes[] = {{133, 19}, {1, 3}, {2, 5, 7, 3}, {3, 2, 3, 2, 19}, {0, 3}};
  for (const DataType dtype : kFloatTypes) {
    for (const Shape& shape : shapes) {
      for (const bool channels_last : {false, true}) ExpectReference({dtype, shape, channels_last});
    }
  }
  ExpectReference({DataType::kFloat32, {2, 2, 4101}, false});
}

TEST(BatchNormTraining, KeepsTheVarianceBesideALargeMeanAndNanInItsChannel) {
  Case test(DataType::kFloat32, {2, 3, 29}, false, /*level=*/1e4);
  test.x[4] = NAN;
  ExpectReference(test, 1e4);
}

TEST(BatchNormTraining, GradientMatchesCentralDifferences) {
  for (const Shape& shape : {Shape{3, 2, 11}, Shape{0, 2, 2}}) {
    for (const DataType dtype : kFloatTypes) {
      for (const bool channels_last : {false, true}) {
        Case test(dtype, shape, channels_last);
        const Array dy = Random(2).Values(dtype, shape);
        const auto loss = [&] { return Dot(test.Reference().y, dy); };
        const Array want[] = {NumericGradient(test.x, loss), NumericGradient(test.scale, loss),
                              NumericGradient(test.bias, loss)};
        OnEveryDevice([&](Device& device) {
          const Tensor scale = device.Input(test.scale);
          Tensor got[] = {device.Input(dy), device.Output(want[1]), device.Output(want[2])};
          GradFunctor(test.options)(device.context(), device.Input(test.x), {.scale = &scale},
                                    got[0], {got, got + 1, got + 2});
          for (int i = 0; i < 3; ++i) device.Expect(got[i], want[i], kGradientBound);
        });
      }
    }
  }
}

TEST(BatchNormTraining, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Context& context = device.context();
    const Tensor x = device.Input({DataType::kFloat32, {3, 2}});
    Tensor y, mean;
    device.ExpectError({"momentum must"}, [&] { Functor({}, 2)(context, x, {}, &y); });
    device.ExpectError({"scale must"}, [&] { Functor()(context, x, {.scale = &x}, &y); });
    device.ExpectError({"running_mean needs"},
                       [&] { Functor()(context, x, {}, &y, {.running_mean = &mean}); });
  });
}

}  // namespace
}  // namespace scull::test
