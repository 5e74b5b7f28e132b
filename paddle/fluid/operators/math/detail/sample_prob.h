// Internal: what the devices share of sample_prob.
#pragma once

#include "paddle/fluid/operators/math/detail/item_loop.h"
#include "paddle/fluid/operators/math/sample_prob.h"

namespace scull::math::detail {

// The probability of a class after `tries` that gave `count` distinct ones.
struct Inclusion {
  SCULL_HOST_DEVICE double operator()(double p) const {
    const auto m = static_cast<double>(tries);
    return tries == count ? p * m : -::expm1(m * ::log1p(-p));
  }

  int64_t count;
  int64_t tries;
};

// For each element of the outputs.
template <typename T>
struct ListSamples {
  static constexpr char kMessage[] = "sample_prob: the label {} in row {} is outside 0 to {}";

  SCULL_HOST_DEVICE Fault operator()(Item item) const {
    const auto [row, column, i] = item;
    if (column >= labels.columns) {
      samples[i] = draws[column - labels.columns];
      probabilities[i] = static_cast<T>(draw_probabilities[column - labels.columns]);
      return {};
    }
    const int64_t label = samples[i] = labels[row][column];
    if (!sampler.Covers(label)) return {true, label, row, sampler.range()};
    probabilities[i] = static_cast<T>(inclusion(sampler.Probability(label)));
    return {};
  }

  Sampler sampler;
  Inclusion inclusion;
  Matrix<const int64_t> labels;
  const int64_t* draws;
  const double* draw_probabilities;
  int64_t* samples;
  T* probabilities;
};

}  // namespace scull::math::detail
