// Also tests sample_logits, which takes these samples.
#include "paddle/fluid/operators/math/sample_prob.h"

#include <algorithm>
#include <cmath>

#include "paddle/fluid/operators/math/sample_logits.h"
#include "tests/harness/device.h"

namespace scull::test {
namespace {

using Draw = math::SampleWithProbFunctor<Context>;
using Gather = math::SampleLogitsFunctor<Context>;
using GatherGrad = math::SampleLogitsGradFunctor<Context>;

constexpr uint64_t kSeed = 5;

void ExpectSamples(const math::Sampler& sampler, const Array& labels, int64_t count,
                   DataType dtype) {
  std::vector<int64_t> draws;
  int64_t tries = 0;
  while (std::ssize(draws) < count) {
    const int64_t k = sampler.Sample(RandomStream{kSeed, 0}[tries++]);
    if (std::find(draws.begin(), draws.end(), k) == draws.end()) draws.push_back(k);
  }
  const int64_t known = labels.shape[1];
  Array samples(DataType::kInt64, {labels.shape[0], known + count});
  Array probabilities(dtype, samples.shape);
  for (int64_t i = 0; i < labels.shape[0]; ++i) {
    for (int64_t j = 0; j < known + count; ++j) {
      const int64_t k = j < known ? static_cast<int64_t>(labels(i, j)) : draws[j - known];
      const double p = sampler.Probability(k);
      const auto m = static_cast<double>(tries);
      samples(i, j) = static_cast<double>(k);
      probabilities(i, j) = tries == count ? p * m : 1 - std::pow(1 - p, m);
    }
  }
  OnEveryDevice([&](Device& device) {
    Generator generator(kSeed);
    Tensor got_samples = device.Output(samples);
    Tensor got_probabilities = device.Output(probabilities);
    Draw({count, dtype})(device.context(), sampler, generator, device.Input(labels), &got_samples,
                         &got_probabilities);
    device.Expect(got_samples, samples);
    device.Expect(got_probabilities, probabilities, {.relative = 2, .floor = 1e-14});
  });
}

TEST(SampleProb, MatchesReference) {
  Random random;
  const math::AliasTables tables = math::AliasTables::Build(std::vector<double>{1, 0, 5, 2, 3});
  for (const DataType dtype : kFloatTypes) {
    const Array labels = random.Values(DataType::kInt64, {3, 2}, 0, 5);
    ExpectSamples(math::LogUniformSampler(40), labels, 9, dtype);
    ExpectSamples(math::LogUniformSampler(12), labels, 12, dtype);
    ExpectSamples(math::UniformSampler(1'000'000), labels, 4, dtype);
    ExpectSamples(math::CustomSampler(tables), labels, 4, dtype);
    ExpectSamples(math::UniformSampler(4), labels, 0, dtype);
    ExpectSamples(math::UniformSampler(4), {DataType::kInt64, {0, 1}}, 2, dtype);
  }
}

TEST(SampleProb, PredictsHowOftenAClassIsDrawn) {
  constexpr int kRuns = 2000;
  constexpr int64_t kClass = 7;
  const CpuContext cpu(1);
  Generator generator(kSeed);
  double seen = 0;
  double predicted = 0;
  for (int run = 0; run < kRuns; ++run) {
    Tensor samples, probabilities;
    math::SampleWithProbFunctor<CpuContext>({.count = 20})(
        cpu, math::LogUniformSampler(200), generator, Tensor::Borrow(&kClass, {1, 1}), &samples,
        &probabilities);
    const auto draws = samples.values<int64_t>().subspan(1);
    seen += static_cast<double>(std::count(draws.begin(), draws.end(), kClass));
    predicted += probabilities.data<float>()[0];
  }
  EXPECT_NEAR(seen, predicted, 4 * std::sqrt(kRuns * 0.25));
}

TEST(SampleProb, RejectsBadArguments) {
  Generator generator;
  Tensor samples, probabilities;
  ExpectError({"only 2 of 3 distinct"}, [&] {
    math::SampleWithProbFunctor<CpuContext>({.count = 3})(
        CpuContext(1), math::LogUniformSampler(2), generator, Tensor(DataType::kInt64, {0, 1}),
        &samples, &probabilities);
  });
  OnEveryDevice([&](Device& device) {
    const auto draw = [&](int64_t count, double label) {
      Tensor a, b;
      Draw({count})(device.context(), math::UniformSampler(4), generator,
                    device.Input({DataType::kInt64, {2, 1}, std::vector{0.0, label}}), &a, &b);
    };
    device.ExpectError({"cannot draw 6"}, [&] { draw(6, 0); });
    device.ExpectError({"cannot draw -1"}, [&] { draw(-1, 0); });
    device.ExpectError({"label 5 in row 1"}, [&] { draw(2, 5); });
  });
}

Array Logits(const Array& logits, const Array& samples, const Array& probabilities,
             const math::SampleLogitsOptions& options) {
  const auto tolerable = [](double v) { return std::isinf(v) ? std::copysign(1e20, v) : v; };
  Array out(logits.dtype, samples.shape);
  for (int64_t i = 0; i < samples.shape[0]; ++i) {
    for (int64_t j = 0; j < samples.shape[1]; ++j) {
      const double* const row = &samples.values[i * samples.shape[1]];
      const bool hit = j >= options.labels && std::count(row, row + options.labels, row[j]) > 0;
      const double logit = logits(i, static_cast<int64_t>(row[j])) -
                           (hit && options.remove_accidental_hits ? 1e20 : 0);
      out(i, j) = tolerable(logit - tolerable(std::log(probabilities(i, j))));
    }
  }
  return out;
}

TEST(SampleLogits, MatchesReference) {
  Random random;
  for (const DataType dtype : kFloatTypes) {
    Array logits = random.Values(dtype, {4, 5});
    const Array samples = random.Values(DataType::kInt64, {4, 9}, 0, 5);
    Array probabilities = random.Values(dtype, {4, 9}, 0.01, 1);
    probabilities(0, 1) = 0;
    logits(1, static_cast<int64_t>(samples(1, 0))) = -INFINITY;
    logits(2, static_cast<int64_t>(samples(2, 0))) = NAN;
    const Array columns(DataType::kInt64, {4, 2}, std::vector<double>{0, 1, 0, 1, 0, 1, 0, 1});
    for (const bool remove : {false, true}) {
      const Array want = Logits(logits, samples, probabilities, {2, remove});
      OnEveryDevice([&](Device& device) {
        Tensor out = device.Output(want);
        Tensor got_columns = device.Output(columns);
        Gather({2, remove})(device.context(), device.Input(logits), device.Input(samples),
                            device.Input(probabilities), &out, &got_columns);
        device.Expect(out, want, {.relative = 2, .absolute = 2});
        device.Expect(got_columns, columns);
      });
    }
  }
}

TEST(SampleLogits, GradientMatchesCentralDifferences) {
  Random random;
  for (const DataType dtype : kFloatTypes) {
    for (const Shape& shape : {Shape{3, 7}, Shape{0, 7}, Shape{3, 0}}) {
      Array logits = random.Values(dtype, {shape[0], 6});
      const Array samples = random.Values(DataType::kInt64, shape, 0, 6);
      const Array probabilities = random.Values(dtype, shape, 0.1, 1);
      const Array dout = random.Values(dtype, shape);
      const Array want = NumericGradient(logits, [&] {
        return Dot(Logits(logits, samples, probabilities, {0, false}), dout);
      });
      OnEveryDevice([&](Device& device) {
        Tensor dlogits = device.Output(want);
        GatherGrad()(device.context(), device.Input(logits), device.Input(samples),
                     device.Input(dout), &dlogits);
        device.Expect(dlogits, want, kGradientBound);
      });
    }
  }
}

TEST(SampleLogits, RejectsASampleOutOfRange) {
  OnEveryDevice([&](Device& device) {
    const Tensor logits = device.Input({DataType::kFloat32, {2, 3}});
    const Tensor other = device.Input({DataType::kFloat32, {2, 1}});
    const Tensor samples = device.Input({DataType::kInt64, {2, 1}, std::vector<double>{3, 0}});
    Tensor out;
    device.ExpectError({"sample 3 in row 0"},
                       [&] { Gather()(device.context(), logits, samples, other, &out, nullptr); });
    device.ExpectError({"sample 3 in row 0"},
                       [&] { GatherGrad()(device.context(), logits, samples, other, &out); });
  });
}

}  // namespace
}  // namespace scull::test
