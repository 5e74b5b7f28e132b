#include "paddle/fluid/operators/math/sampler.h"

#include <cmath>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

// Pearson's test, at four standard deviations. A class of probability 0 must not turn up at all.
void ExpectDistribution(const math::Sampler& sampler, const std::vector<double>& want) {
  constexpr int64_t kDraws = 200000;
  std::vector<int64_t> draws(kDraws);
  Generator generator(11);
  sampler.Sample(CpuContext(2), generator, draws);
  std::vector<double> counts(want.size());
  for (const int64_t k : draws) ++counts.at(k);
  double chi_square = 0;
  double freedom = -1;
  for (int64_t k = 0; k < std::ssize(want); ++k) {
    EXPECT_NEAR(sampler.Probability(k), want[k], 1e-7 * want[k]);
    if (want[k] == 0) {
      EXPECT_EQ(counts[k], 0);
      continue;
    }
    chi_square += std::pow(counts[k] - kDraws * want[k], 2) / (kDraws * want[k]);
    ++freedom;
  }
  EXPECT_NEAR(chi_square, freedom, 4 * std::sqrt(2 * freedom) + 1e-9);
}

TEST(Sampler, UniformIncludesItsRange) {
  for (const int classes : {1, 2, 100}) {
    ExpectDistribution(math::UniformSampler(classes - 1),
                       std::vector<double>(classes, 1.0 / classes));
  }
}

TEST(Sampler, LogUniformStopsShortOfItsRange) {
  for (const int range : {1, 2, 300}) {
    std::vector<double> want(range);
    for (int k = 0; k < range; ++k) want[k] = std::log((k + 2.0) / (k + 1)) / std::log(range + 1);
    ExpectDistribution(math::LogUniformSampler(range), want);
  }
}

TEST(Sampler, BuiltTablesFollowTheirWeights) {
  std::vector<double> want(60);
  double total = 0;
  for (int k = 0; k < 60; ++k) total += want[k] = k % 7 == 0 ? 0 : (k * 37 % 60) * (k + 1.0);
  for (const double scale : {1.0, 1e304}) {  // the sum of the second overflows
    std::vector<double> weights = want;
    std::vector<double> probabilities = want;
    for (double& weight : weights) weight *= scale;
    for (double& probability : probabilities) probability /= total;
    const math::AliasTables tables = math::AliasTables::Build(weights);
    ExpectDistribution(math::CustomSampler(tables), probabilities);
  }
}

TEST(Sampler, AnAliasOfMinusOneKeepsItsClass) {
  const math::AliasTables tables = {{0.75, 0.25}, {-1, 0}, {0, 0.5}};
  ExpectDistribution(math::CustomSampler(tables), {0.75, 0.25});
}

TEST(Sampler, DrawsDependOnTheGeneratorAlone) {
  const math::LogUniformSampler sampler(1000);
  std::vector<int64_t> want(100);
  for (int i = 0; i < 100; ++i) want[i] = sampler.Sample(RandomStream{3, 9}[i]);
  OnEveryDevice([&](Device& device) {
    Generator generator(3, 9);
    std::vector<int64_t> draws(want.size());
    sampler.Sample(device.context(), generator, draws);
    EXPECT_EQ(draws, want);
    sampler.Sample(device.context(), generator, draws);
    EXPECT_NE(draws, want);
  });
}

TEST(Sampler, RejectsBadArguments) {
  using Weights = std::vector<double>;
  ExpectError({"at least 1", "got 0"}, [] { math::LogUniformSampler(0).range(); });
  ExpectError({"at least 0", "got -1"}, [] { math::UniformSampler(-1).range(); });
  ExpectError({"must be positive"}, [] { math::AliasTables::Build(Weights{0, 0}); });
  ExpectError({"must be positive"}, [] { math::AliasTables::Build({}); });
  ExpectError({"for class 1"}, [] { math::AliasTables::Build(Weights{1, -1}); });
  ExpectError({"for class 0"}, [] { math::AliasTables::Build(Weights{NAN}); });
  math::AliasTables tables = {{1}, {4}, {0, 0}};
  ExpectError({"one size"}, [&] { math::CustomSampler(tables).range(); });
  tables.keep.pop_back();
  Generator generator;
  int64_t draws[1];
  ExpectError({"alias 4"},
              [&] { math::CustomSampler(tables).Sample(CpuContext(1), generator, draws); });
}

}  // namespace
}  // namespace scull::test
