// Internal: how the CPU shares a recurrent layer out among threads. The library is
// `batch_schedule`.
#pragma once

#include <algorithm>
#include <span>

#include "paddle/fluid/framework/lod.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math::detail {

// Some sequences that one thread walks together from start to end, with no barrier on the way. They
// are sorted by decreasing length, so those still running at any step are the first few slots.
struct Band {
  // Enough to fill the GEMM's tiles, and few enough that their states stay in cache.
  static constexpr int64_t kMaxSize = 64;

  struct Slot {
    int64_t sequence;
    int64_t first_row;
    int64_t length;
  };

  int64_t steps() const { return slots[0].length; }
  int64_t Active(int64_t step) const {
    const auto running = [&](const Slot& slot) { return slot.length > step; };
    return std::partition_point(slots, slots + size, running) - slots;
  }
  int64_t Row(int64_t slot, int64_t step, bool reverse) const {
    return slots[slot].first_row + (reverse ? slots[slot].length - 1 - step : step) * row_step;
  }
  // Writes the row of each slot that is active at `step`, and returns their number.
  int64_t Rows(int64_t step, bool reverse, int64_t* rows) const {
    const int64_t active = Active(step);
    for (int64_t slot = 0; slot < active; ++slot) rows[slot] = Row(slot, step, reverse);
    return active;
  }

  int64_t size = 0;
  int64_t row_step = 1;  // between the rows of one sequence
  Slot slots[kMaxSize];
};

// Cuts `passes` independent walks over the same sequences into tasks: first by pass, so that each
// core reads only one set of weights, then into groups of about equal rows, then into bands.
class Bands {
 public:
  // `cost` is that of all the work, in the unit of CpuOptions::grain. For `time_major`, see
  // RecurrentInput.
  Bands(const CpuContext& context, Offsets offsets, int64_t passes, int64_t cost, Scratch& scratch,
        bool time_major = false);

  int64_t max_size() const { return max_size_; }
  // How many bands are walked at once, each in memory of its own. If it is one, the other threads
  // are free to help with each product.
  int64_t walkers() const { return walkers_; }

  // `walker` is below walkers().
  void ForEach(FunctionRef<void(int64_t pass, const Band& band, int64_t walker)> walk) const;

 private:
  Band Make(int64_t group, int64_t index) const;

  const CpuContext& context_;
  Offsets offsets_;
  std::span<const int64_t> order_;
  bool time_major_;
  int64_t passes_;
  int64_t groups_;
  int64_t bands_per_group_;
  int64_t max_size_;
  int64_t walkers_;
};

}  // namespace scull::math::detail
