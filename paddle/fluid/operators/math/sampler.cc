#include "paddle/fluid/operators/math/sampler.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "paddle/fluid/operators/math/detail/item_loop.h"

namespace scull::math {

// Vose's construction: each class with less than the mean weight is topped up from one with more.
AliasTables AliasTables::Build(std::span<const double> weights) {
  SCULL_ENFORCE(weights.size() <= size_t{std::numeric_limits<int32_t>::max()},
                "sampler: alias tables hold fewer than 2^31 classes, got {}", weights.size());
  const auto count = static_cast<int32_t>(weights.size());
  for (int32_t k = 0; k < count; ++k) {
    SCULL_ENFORCE(std::isfinite(weights[k]) && weights[k] >= 0,
                  "sampler: weights must be finite and not negative, got {} for class {}",
                  weights[k], k);
  }
  const auto heaviest = std::max_element(weights.begin(), weights.end());
  SCULL_ENFORCE(count > 0 && *heaviest > 0, "sampler: some weight must be positive");
  double total = 0;  // in units of the heaviest, so that it cannot overflow
  for (const double weight : weights) total += weight / *heaviest;

  AliasTables tables = {std::vector<float>(count), std::vector<int32_t>(count, -1),
                        std::vector<float>(count, 1)};
  std::vector<double> shares(count);
  std::vector<int32_t> light, heavy;
  for (int32_t k = 0; k < count; ++k) {
    const double probability = weights[k] / *heaviest / total;
    tables.probabilities[k] = static_cast<float>(probability);
    shares[k] = probability * count;
    (shares[k] < 1 ? light : heavy).push_back(k);
  }
  while (!light.empty() && !heavy.empty()) {
    const int32_t taker = light.back();
    const int32_t giver = heavy.back();
    light.pop_back();
    tables.keep[taker] = static_cast<float>(shares[taker]);
    tables.aliases[taker] = giver;
    shares[giver] -= 1 - shares[taker];
    if (shares[giver] < 1) {
      heavy.pop_back();
      light.push_back(giver);
    }
  }
  // What is left has the mean weight but for rounding, and needs no alias.
  return tables;
}

Sampler::Sampler(Kind kind, int64_t range, const float* probabilities, const int32_t* aliases,
                 const float* keep)
    : kind_(kind),
      range_(range),
      log_range_(std::log1p(static_cast<double>(range))),
      probabilities_(probabilities),
      aliases_(aliases),
      keep_(keep) {
  const int64_t least = kind == Kind::kLogUniform ? 1 : 0;
  SCULL_ENFORCE(range >= least && range < int64_t{1} << 53,
                "sampler: the range must be at least {} and below 2^53, got {}", least, range);
}

void Sampler::Sample(const CpuContext& context, Generator& generator,
                     std::span<int64_t> draws) const {
  const RandomStream stream = generator.NextStream();
  detail::ForEachItem(
      context, {std::ssize(draws)}, detail::kTranscendentalCost, [&](detail::Item item) {
        const int64_t i = item.index;
        draws[i] = Sample(stream[i]);
        SCULL_ENFORCE(Covers(draws[i]), "sampler: the alias {} is outside the {} classes", draws[i],
                      range_ + 1);
      });
}

Sampler Sampler::Upload(Scratch& scratch) const {
  if (kind_ != Kind::kCustom) return *this;
  const auto upload = [&](const auto* table) {
    return scratch.Upload(std::span(table, static_cast<size_t>(range_) + 1));
  };
  return {kind_, range_, upload(probabilities_), upload(aliases_), upload(keep_)};
}

CustomSampler::CustomSampler(std::span<const float> probabilities, std::span<const int32_t> aliases,
                             std::span<const float> keep)
    : Sampler(Kind::kCustom, std::ssize(probabilities) - 1, probabilities.data(), aliases.data(),
              keep.data()) {
  SCULL_ENFORCE(aliases.size() == probabilities.size() && keep.size() == probabilities.size(),
                "sampler: the three tables must have one size, got {}, {} and {}",
                probabilities.size(), aliases.size(), keep.size());
}

}  // namespace scull::math
