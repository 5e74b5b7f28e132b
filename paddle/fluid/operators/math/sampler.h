// Public: distributions over classes, for losses that look at a sample of them.
//
//   Generator generator(seed);
//   math::LogUniformSampler(classes).Sample(cpu, generator, draws);
#pragma once

#include <math.h>

#include <cstdint>
#include <span>
#include <vector>

#include "paddle/fluid/framework/generator.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

// Walker's alias method: take any class j, and trade it for aliases[j] unless a uniform number is
// below keep[j] or the alias is -1.
struct AliasTables {
  // Takes linear time. The weights are finite and not negative, and need not add up to 1; there
  // are fewer than 2^31. A class of weight 0 is never drawn.
  static AliasTables Build(std::span<const double> weights);

  std::vector<float> probabilities;
  std::vector<int32_t> aliases;
  std::vector<float> keep;
};

// Any of the three samplers below. It is a small value with no state, so kernels can take it too.
class Sampler {
 public:
  // The largest class that has a Probability.
  SCULL_HOST_DEVICE int64_t range() const { return range_; }
  // Whether `k` is such a class.
  SCULL_HOST_DEVICE bool Covers(int64_t k) const { return k >= 0 && k <= range_; }

  // The class that `bits` stand for. From bad alias tables it may be one that is not covered.
  SCULL_HOST_DEVICE int64_t Sample(const RandomBits& bits) const {
    const double unit = ToUnitInterval(bits.high);
    if (kind_ == Kind::kLogUniform) {
      return (static_cast<int64_t>(::exp(unit * log_range_)) - 1) % range_;
    }
    const auto k = static_cast<int64_t>(ToIntegerBelow(bits.low, range_ + 1));
    return kind_ == Kind::kUniform || unit < keep_[k] || aliases_[k] == -1 ? k : aliases_[k];
  }

  // Fills `draws` from the generator's next stream, with replacement. A bad alias is an error.
  void Sample(const CpuContext& context, Generator& generator, std::span<int64_t> draws) const;

  // `k` must be covered.
  SCULL_HOST_DEVICE double Probability(int64_t k) const {
    if (kind_ == Kind::kCustom) return probabilities_[k];
    if (kind_ == Kind::kUniform) return 1 / static_cast<double>(range_ + 1);
    return ::log1p(1 / static_cast<double>(k + 1)) / log_range_;
  }

  // For a sampler whose tables are on the host: the same with them on the scratch's device.
  Sampler Upload(Scratch& scratch) const;

 protected:
  enum class Kind : int64_t { kUniform, kLogUniform, kCustom };

  Sampler(Kind kind, int64_t range, const float* probabilities = nullptr,
          const int32_t* aliases = nullptr, const float* keep = nullptr);

 private:
  Kind kind_;
  int64_t range_;
  double log_range_;
  const float* probabilities_;
  const int32_t* aliases_;
  const float* keep_;
};

// 0 to `range` inclusive, all equally likely.
class UniformSampler : public Sampler {
 public:
  explicit UniformSampler(int64_t range) : Sampler(Kind::kUniform, range) {}
};

// 0 to range - 1, with P(k) = ln((k + 2) / (k + 1)) / ln(range + 1): Zipf's law, roughly. It never
// draws `range`, though Probability follows the formula there too. Platforms whose exponentials
// differ in the last bit disagree on about `range` draws in 2^53.
class LogUniformSampler : public Sampler {
 public:
  explicit LogUniformSampler(int64_t range) : Sampler(Kind::kLogUniform, range) {}
};

// One class for each entry of the tables, which it borrows. They must be where it is used.
class CustomSampler : public Sampler {
 public:
  CustomSampler(std::span<const float> probabilities, std::span<const int32_t> aliases,
                std::span<const float> keep);
  explicit CustomSampler(const AliasTables& tables)
      : CustomSampler(tables.probabilities, tables.aliases, tables.keep) {}
  explicit CustomSampler(AliasTables&&) = delete;
};

}  // namespace scull::math
