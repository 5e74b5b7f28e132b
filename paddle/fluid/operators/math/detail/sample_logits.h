// Internal: what the devices share of sample_logits.
#pragma once

#include <math.h>

#include <limits>

#include "paddle/fluid/operators/math/detail/item_loop.h"
#include "paddle/fluid/operators/math/sample_logits.h"

namespace scull::math::detail {

inline constexpr char kBadSampleMessage[] =
    "sample_logits: the sample {} in row {} is outside the {} classes";

// For each element of `out`.
template <typename T>
struct GatherLogits {
  static constexpr const char* kMessage = kBadSampleMessage;
  static constexpr T kHuge = static_cast<T>(1e20);
  static constexpr T kLargest = std::numeric_limits<T>::max();

  SCULL_HOST_DEVICE static T Tolerable(T v) {
    return v > kLargest ? +kHuge : v < -kLargest ? -kHuge : v;
  }

  SCULL_HOST_DEVICE Fault operator()(Item item) const {
    const auto [row, column, i] = item;
    const int64_t k = samples[row][column];
    if (column < labels && label_columns != nullptr) label_columns[row * labels + column] = column;
    if (k < 0 || k >= logits.columns) return {true, k, row, logits.columns};
    bool hit = false;
    for (int64_t j = 0; j < labels_to_avoid; ++j) hit = hit || samples[row][j] == k;
    const T logit = hit && column >= labels ? logits[row][k] - kHuge : logits[row][k];
    out[i] = Tolerable(logit - Tolerable(::log(probabilities[i])));
    return {};
  }

  Matrix<const T> logits;
  Matrix<const int64_t> samples;
  const T* probabilities;
  int64_t labels;
  int64_t labels_to_avoid;  // all or none
  T* out;
  int64_t* label_columns;
};

void ScatterLogits(const CpuContext& context, const Tensor& samples, const Tensor& dout,
                   Tensor* dlogits);
void ScatterLogits(const GpuContext& context, const Tensor& samples, const Tensor& dout,
                   Tensor* dlogits);

}  // namespace scull::math::detail
