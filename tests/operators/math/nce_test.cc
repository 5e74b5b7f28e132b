#include "paddle/fluid/operators/math/nce.h"

#include <cmath>

#include "tests/operators/math/layer_reference.h"

namespace scull::test {
namespace {

using Functor = math::NceFunctor<Context>;
using GradFunctor = math::NceGradFunctor<Context>;

constexpr uint64_t kSeed = 3;

Array Samples(const math::Sampler& sampler, const Array& labels, const math::NceOptions& options) {
  const int64_t known = labels.shape[1];
  Array samples(DataType::kInt64, {labels.shape[0], known + options.negatives});
  for (int64_t at = 0; at < samples.size(); ++at) {
    const int64_t j = at % samples.shape[1];
    samples[at] = j < known ? labels(at / samples.shape[1], j)
                            : static_cast<double>(options.fixed_negatives.empty()
                                                      ? sampler.Sample(RandomStream{kSeed, 0}[at])
                                                      : options.fixed_negatives[j - known]);
  }
  return samples;
}

Array Cost(const math::Sampler& sampler, const Layer& layer, const Array& samples,
           int64_t negatives, const Array& sample_weight) {
  Array cost(layer.x.dtype, {samples.shape[0], 1});
  for (int64_t i = 0; i < samples.shape[0]; ++i) {
    for (int64_t j = 0; j < samples.shape[1]; ++j) {
      const auto k = static_cast<int64_t>(samples(i, j));
      const double o = 1 / (1 + std::exp(-layer.Logit(i, k)));
      const double q = sampler.Probability(k) * static_cast<double>(negatives);
      cost[i] -= sample_weight[i] * std::log((j < samples.shape[1] - negatives ? o : q) / (o + q));
    }
  }
  return cost;
}

TEST(Nce, MatchesReferenceAndCentralDifferences) {
  constexpr int64_t kClasses = 7;
  const math::AliasTables tables =
      math::AliasTables::Build(std::vector<double>{1, 2, 9, 1, 4, 3, 2});
  const int64_t fixed[] = {6, 0, 6};
  struct Case {
    math::Sampler sampler;
    int64_t rows, width, labels;
    math::NceOptions options;
  };
  const Case cases[] = {
      {math::UniformSampler(kClasses - 1), 4, 19, 1, {5}},
      {math::LogUniformSampler(kClasses - 1), 3, 4, 2, {3, fixed}},
      {math::LogUniformSampler(kClasses - 1), 2, 1, 1, {70}},
      {math::CustomSampler(tables), 3, 5, 3, {2}},
      {math::UniformSampler(kClasses - 1), 0, 3, 1, {2}},
      {math::UniformSampler(kClasses - 1), 2, 0, 1, {1}},
  };
  Random random;
  for (const DataType dtype : kFloatTypes) {
    for (const Case& c : cases) {
      Layer layer = Layer::Make(random, dtype, c.rows, kClasses, c.width);
      const Array labels = random.Values(DataType::kInt64, {c.rows, c.labels}, 0, kClasses);
      const Array sample_weight = random.Values(dtype, {c.rows}, 0.5, 2);
      const Array dcost = random.Values(dtype, {c.rows, 1});
      const Array samples = Samples(c.sampler, labels, c.options);
      const auto cost = [&] {
        return Cost(c.sampler, layer, samples, c.options.negatives, sample_weight);
      };
      const Array want = cost();
      const Layer gradients = layer.Gradients([&] { return Dot(cost(), dcost); });
      const std::set<int64_t> rows(samples.values.begin(), samples.values.end());
      OnEveryDevice([&](Device& device) {
        Scratch scratch(device.context());
        const math::Sampler sampler = c.sampler.Upload(scratch);
        const Tensor x = device.Input(layer.x, 2), weight = device.Input(layer.weight, 1);
        const Tensor bias = device.Input(layer.bias), weights = device.Input(sample_weight);
        const Tensor ids = device.Input(labels);
        const math::NceInputs inputs = {x, ids, weight, &bias, &weights};
        Generator generator(kSeed);
        Tensor got = device.Output(want), got_samples = device.Output(samples), sigmoids;
        Functor{c.options}(device.context(), sampler, generator, inputs, &got, &sigmoids,
                           &got_samples);
        device.Expect(got_samples, samples);
        device.Expect(got, want, {.relative = 8, .absolute = 8});
        ExpectLayerGradients(device, gradients, rows, [&](math::LayerGradients out) {
          GradFunctor()(device.context(), sampler, inputs, sigmoids, got_samples,
                        device.Input(dcost), out);
        });
      });
    }
  }
}

TEST(Nce, StaysFiniteAtExtremeLogitsAndKeepsNan) {
  // Both logits are x, and q is 1/2.
  const Array x(DataType::kFloat32, {3, 1}, std::vector<double>{-500, 500, NAN});
  const Array weight(DataType::kFloat32, {2, 1}, std::vector<double>{1, 1});
  const Array want(DataType::kFloat32, {3, 1},
                   std::vector<double>{500 + std::log(0.5), std::log(1.5 * 3), NAN});
  OnEveryDevice([&](Device& device) {
    Generator generator;
    Tensor cost = device.Output(want);
    Functor({.negatives = 1})(
        device.context(), math::UniformSampler(1), generator,
        {device.Input(x), device.Input({DataType::kInt64, {3}}), device.Input(weight)}, &cost,
        nullptr, nullptr);
    device.Expect(cost, want, {.relative = 2});
  });
}

TEST(Nce, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const auto run = [&](const math::NceOptions& options, int64_t range, double label) {
      Generator generator;
      Tensor cost;
      Functor{options}(device.context(), math::UniformSampler(range), generator,
                       {device.Input({DataType::kFloat32, {1, 2}}),
                        device.Input({DataType::kInt64, {1}, std::vector{label}}),
                        device.Input({DataType::kFloat32, {4, 2}})},
                       &cost, nullptr, nullptr);
    };
    const int64_t fixed[] = {-1};
    device.ExpectError({"class 4 in row 0", "4 classes"}, [&] { run({}, 3, 4); });
    device.ExpectError({"class -1 in row 0"}, [&] { run({1, fixed}, 3, 0); });
    device.ExpectError({"expected 2 fixed negatives"}, [&] { run({2, fixed}, 3, 0); });
    device.ExpectError({"number of negatives", "got 0"}, [&] { run({0}, 3, 0); });
    device.ExpectError({"each of the 5 classes"}, [&] { run({}, 4, 0); });
  });
}

}  // namespace
}  // namespace scull::test
