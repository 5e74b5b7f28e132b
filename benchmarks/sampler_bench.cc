#include "paddle/fluid/operators/math/sampler.h"

#include <vector>

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

void Draw(State& state, const math::Sampler& sampler, int64_t count) {
  std::vector<int64_t> draws(count);
  Generator generator;
  Measure(state, {.bytes = 8 * count}, [&] { sampler.Sample(context(), generator, draws); });
}

std::vector<double> ZipfWeights(int64_t classes) {
  std::vector<double> weights(classes);
  for (int64_t k = 0; k < classes; ++k) weights[k] = 1 / static_cast<double>(k + 1);
  return weights;
}

// Shapes are draws x classes.
template <typename Sampler>
void ByFormula(State& state, const Shape& shape) {
  Draw(state, Sampler(shape[1]), shape[0]);
}

void ByTables(State& state, const Shape& shape) {
  const math::AliasTables tables = math::AliasTables::Build(ZipfWeights(shape[1]));
  Draw(state, math::CustomSampler(tables), shape[0]);
}

void Build(State& state, const Shape& shape) {
  const std::vector<double> weights = ZipfWeights(shape[0]);
  math::AliasTables tables;
  Measure(state, {.bytes = 20 * shape[0]}, [&] { tables = math::AliasTables::Build(weights); });
}

const Benchmark kUniform("sampler_uniform", ByFormula<math::UniformSampler>, {{65536, 100000}});
const Benchmark kLogUniform("sampler_log_uniform", ByFormula<math::LogUniformSampler>,
                            {{65536, 100000}});
const Benchmark kCustom("sampler_custom", ByTables, {{65536, 100000}});
const Benchmark kBuild("sampler_build_tables", Build, {{100000}});

}  // namespace
}  // namespace scull::bench
