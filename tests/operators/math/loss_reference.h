// What the tests of sequence losses share.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "tests/harness/array.h"

namespace scull::test {

// ln(e^a + e^b).
inline double LogAdd(double a, double b) {
  const double max = std::max(a, b);
  return max == -INFINITY ? a + b : max + std::log(std::exp(a - max) + std::exp(b - max));
}

// One sequence of a ragged matrix, as a batch of its own.
inline Array SequenceAlone(const Array& batch, int64_t i) {
  const Offsets offsets = batch.lod.back();
  const int64_t rows = offsets[i + 1] - offsets[i];
  const int64_t width = batch.shape[1];
  const auto first = batch.values.begin() + offsets[i] * width;
  return {batch.dtype, {rows, width}, std::vector(first, first + rows * width), Lod{{0, rows}}};
}

inline Array LengthsOf(const Array& batch) {
  const Offsets offsets = batch.lod.back();
  Array lengths(DataType::kInt64, {std::ssize(offsets) - 1});
  for (int64_t i = 0; i < lengths.size(); ++i) {
    lengths[i] = static_cast<double>(offsets[i + 1] - offsets[i]);
  }
  return lengths;
}

// A ragged matrix as [S, steps, width], or if `time_major` as [steps, S, width].
inline Array PadSequences(const Array& batch, int64_t steps, double padding,
                          bool time_major = false) {
  const Offsets offsets = batch.lod.back();
  const int64_t count = std::ssize(offsets) - 1;
  const int64_t width = batch.shape[1];
  Array padded(batch.dtype, {time_major ? steps : count, time_major ? count : steps, width});
  for (int64_t i = 0; i < count; ++i) {
    for (int64_t t = 0; t < steps; ++t) {
      for (int64_t k = 0; k < width; ++k) {
        padded(time_major ? t * count + i : i * steps + t, k) =
            offsets[i] + t < offsets[i + 1] ? batch(offsets[i] + t, k) : padding;
      }
    }
  }
  return padded;
}

}  // namespace scull::test
