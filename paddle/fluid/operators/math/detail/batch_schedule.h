// Internal: the order in which recurrent kernels walk ragged rows. The library is `batch_schedule`.
#pragma once

#include <span>

#include "paddle/fluid/framework/lod.h"

namespace scull::math::detail {

// Sequences sorted by decreasing length, so that those still running at any step are a prefix. The
// batch holds their rows step by step. Lengths {2, 0, 3} give
//
//   order {2, 0, 1}    steps {0, 2, 4, 5}    rows {2, 0, 3, 1, 4}, or reversed {4, 1, 3, 0, 2}
struct BatchSchedule {
  int64_t step_count() const { return std::ssize(steps) - 1; }
  // How many sequences are longer than `step`.
  int64_t active(int64_t step) const {
    return step < step_count() ? steps[step + 1] - steps[step] : 0;
  }

  std::span<const int64_t> order;  // each slot's sequence; equal lengths keep their order
  std::span<const int64_t> steps;  // where each step starts in the batch, and the last one ends
  std::span<const int64_t> rows;   // the source of each row of the batch
};

// The tables are on the host, and live as long as `scratch`. `reverse` walks each sequence
// backwards.
BatchSchedule ScheduleBatch(Offsets offsets, bool reverse, Scratch& scratch);

// BatchSchedule::order alone.
std::span<int64_t> SortByLength(Offsets offsets, Scratch& scratch);

}  // namespace scull::math::detail
