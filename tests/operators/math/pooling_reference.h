// The float64 reference for sequence_pooling and segment_pooling.
#pragma once

#include <cmath>

#include "paddle/fluid/operators/math/sequence_pooling.h"
#include "tests/harness/array.h"

namespace scull::test {

inline constexpr math::SequencePoolType kSequencePoolTypes[] = {
    math::SequencePoolType::kSum, math::SequencePoolType::kAverage, math::SequencePoolType::kSqrt,
    math::SequencePoolType::kMax, math::SequencePoolType::kMin,     math::SequencePoolType::kFirst,
    math::SequencePoolType::kLast};

struct PooledArrays {
  Array out;
  Array index;
};

// Over the last level of x's LoD. The results have no LoD.
inline PooledArrays ReferencePool(const Array& x, const math::SequencePoolOptions& options) {
  using enum math::SequencePoolType;
  const Offsets offsets = x.lod.back();
  Shape shape = x.shape;
  shape[0] = std::ssize(offsets) - 1;
  const int64_t width = shape.Product(1, shape.rank());
  PooledArrays pooled = {{x.dtype, shape}, {DataType::kInt32, shape}};
  for (int64_t at = 0; at < pooled.out.size(); ++at) {
    const int64_t begin = offsets[at / width];
    const int64_t end = offsets[at / width + 1];
    const auto value = [&](int64_t row) { return x[row * width + at % width]; };
    double sum = 0;
    int64_t pick = options.type == kLast ? end - 1 : begin;
    for (int64_t row = begin; row < end; ++row) {
      sum += value(row);
      const bool better =
          options.type == kMax ? value(row) > value(pick) : value(row) < value(pick);
      if (IsExtreme(options.type) && !std::isnan(value(pick)) &&
          (better || std::isnan(value(row)))) {
        pick = row;
      }
    }
    pooled.index[at] = begin == end ? -1 : pick;
    pooled.out[at] = begin == end               ? options.pad_value
                     : options.type == kSum     ? sum
                     : options.type == kAverage ? sum / (end - begin)
                     : options.type == kSqrt    ? sum / std::sqrt(end - begin)
                                                : value(pick);
  }
  return pooled;
}

// Small whole numbers. They add up exactly, so one row lost or counted twice shows, and they tie.
inline Array WholeNumbers(Random& random, DataType dtype, const std::vector<int64_t>& lengths,
                          int64_t width) {
  Array x = random.Ragged(DataType::kInt32, lengths, width, -99, 100);
  x.dtype = dtype;
  return x;
}

}  // namespace scull::test
