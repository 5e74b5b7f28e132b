// Internal.
#pragma once

#include <cstdint>

namespace scull {

constexpr int64_t CeilDiv(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr int64_t RoundUp(int64_t value, int64_t step) { return CeilDiv(value, step) * step; }

// Where part `index` starts when `total` items are cut into `parts` that differ by at most one.
constexpr int64_t PartStart(int64_t total, int64_t parts, int64_t index) {
  const int64_t larger = total % parts;
  return total / parts * index + (index < larger ? index : larger);
}

}  // namespace scull
