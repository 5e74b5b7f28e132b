// Internal: what the devices share of nce. Each body is for one of the [N, T + n] samples.
#pragma once

#include "paddle/fluid/operators/math/detail/item_loop.h"
#include "paddle/fluid/operators/math/detail/picked_rows.h"
#include "paddle/fluid/operators/math/nce.h"

namespace scull::math::detail {

struct NceLayout {
  // q: how often a row's negatives hold that class, on average.
  SCULL_HOST_DEVICE double Noise(int64_t k) const {
    return sampler.Probability(k) * static_cast<double>(negatives);
  }
  // Sets `pick` to the class if there is such a one.
  SCULL_HOST_DEVICE Fault Pick(int64_t row, int64_t k, int64_t* pick) const {
    *pick = sampler.Covers(k) ? k : kNoRow;
    if (sampler.Covers(k)) return {};
    return {true, k, row, sampler.range() + 1};
  }

  Sampler sampler;
  int64_t labels;
  int64_t negatives;
};

inline constexpr char kBadClassMessage[] = "nce: the class {} in row {} is outside the {} classes";

struct DrawNceSamples {
  static constexpr const char* kMessage = kBadClassMessage;

  SCULL_HOST_DEVICE Fault operator()(Item item) const {
    const auto [row, column, i] = item;
    const int64_t k = column < layout.labels ? labels[row * layout.labels + column]
                      : fixed != nullptr     ? fixed[column - layout.labels]
                                             : layout.sampler.Sample(stream[i]);
    return layout.Pick(row, k, samples + i);
  }

  NceLayout layout;
  RandomStream stream;
  const int64_t* labels;
  const int64_t* fixed;
  int64_t* samples;
};

// Turns logits into terms of the cost.
template <typename T>
struct NceTerms {
  SCULL_HOST_DEVICE static T LabelTerm(T logit, T odds_against, T q) {
    // Below this, 1 / o is e^-logit to the last bit, and may overflow.
    if (!(logit < -40)) return ::log1p(q * (1 + odds_against));
    const T exponent = ::log(q) - logit;
    return (exponent > 0 ? exponent : 0) + ::log1p(::exp(-::fabs(exponent)));
  }

  SCULL_HOST_DEVICE void operator()(Item item) const {
    const auto [row, column, i] = item;
    if (samples[i] == kNoRow) return;
    const auto q = static_cast<T>(layout.Noise(samples[i]));
    const T odds_against = ::exp(-values[i]);
    const T o = 1 / (1 + odds_against);
    const T term = column < layout.labels ? LabelTerm(values[i], odds_against, q) : ::log1p(o / q);
    values[i] = sample_weight != nullptr ? sample_weight[row] * term : term;
    if (sigmoids != nullptr) sigmoids[i] = o;
  }

  NceLayout layout;
  const int64_t* samples;
  const T* sample_weight;
  T* values;
  T* sigmoids;
};

// The gradients of the logits.
template <typename T>
struct NceSlopes {
  static constexpr const char* kMessage = kBadClassMessage;

  SCULL_HOST_DEVICE Fault operator()(Item item) const {
    const auto [row, column, i] = item;
    const Fault fault = layout.Pick(row, samples[i], picks + i);
    if (fault.found) return fault;
    const auto q = static_cast<T>(layout.Noise(samples[i]));
    const T o = sigmoids[i];
    const T slope = (column < layout.labels ? -q : o) / (o + q) * (1 - o) * dcost[row];
    slopes[i] = sample_weight != nullptr ? sample_weight[row] * slope : slope;
    return {};
  }

  NceLayout layout;
  const int64_t* samples;
  const T* sigmoids;
  const T* sample_weight;
  const T* dcost;
  int64_t* picks;
  T* slopes;
};

}  // namespace scull::math::detail
