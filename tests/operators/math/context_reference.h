// The float64 reference for context_project and sequence_conv.
#pragma once

#include "paddle/fluid/operators/math/context_project.h"
#include "tests/harness/array.h"

namespace scull::test {

// Centred, one step, wholly before, wholly after, and longer than most sequences.
inline constexpr math::ContextWindow kContextWindows[] = {
    {-1, 3}, {0, 1}, {-4, 2}, {2, 2}, {-5, 9}};

inline Array ReferenceColumns(const math::ContextWindow& window, const Array& x,
                              const Array* padding) {
  const int64_t width = x.shape[1];
  const int64_t before = std::max(-window.start, 0);
  Array columns(x.dtype, {x.shape[0], window.length * width}, x.lod);
  const Offsets offsets = x.lod.back();
  for (size_t s = 1; s < offsets.size(); ++s) {
    for (int64_t row = offsets[s - 1]; row < offsets[s]; ++row) {
      for (int64_t j = 0; j < columns.shape[1]; ++j) {
        const int64_t from = row + window.start + j / width;
        const int64_t edge = from < offsets[s - 1] ? offsets[s - 1] : offsets[s];
        if (from >= offsets[s - 1] && from < offsets[s]) {
          columns(row, j) = x(from, j % width);
        } else if (padding != nullptr) {
          columns(row, j) = (*padding)(before + from - edge, j % width);
        }
      }
    }
  }
  return columns;
}

}  // namespace scull::test
