#include "paddle/fluid/operators/math/detail/sequence_bands.h"

#include <numeric>

#include "paddle/fluid/operators/math/detail/batch_schedule.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math::detail {

Bands::Bands(const CpuContext& context, Offsets offsets, int64_t passes, int64_t cost,
             Scratch& scratch, bool time_major)
    : context_(context),
      offsets_(offsets),
      order_(SortByLength(offsets, scratch)),
      time_major_(time_major),
      passes_(passes) {
  const int64_t sequences = std::max<int64_t>(std::ssize(order_), 1);
  const int64_t threads = context.ThreadsFor(cost);
  // So that the groups of all passes divide evenly among the threads.
  groups_ = std::min(sequences, threads / std::gcd(threads, passes));
  const int64_t group_size = CeilDiv(sequences, groups_);
  bands_per_group_ = CeilDiv(group_size, Band::kMaxSize);
  max_size_ = CeilDiv(group_size, bands_per_group_);
  walkers_ =
      threads == 1 ? 1 : std::min<int64_t>(context.threads(), passes * groups_ * bands_per_group_);
}

Band Bands::Make(int64_t group, int64_t index) const {
  Band band;
  if (time_major_) band.row_step = std::ssize(order_);
  for (int64_t round = index * max_size_; round < (index + 1) * max_size_; ++round) {
    // Dealing the sorted sequences back and forth evens out the groups' rows.
    const int64_t rank = round * groups_ + (round % 2 == 0 ? group : groups_ - 1 - group);
    if (rank >= std::ssize(order_)) break;
    const int64_t sequence = order_[rank];
    band.slots[band.size++] = {sequence, time_major_ ? sequence : offsets_[sequence],
                               offsets_[sequence + 1] - offsets_[sequence]};
  }
  return band;
}

void Bands::ForEach(FunctionRef<void(int64_t, const Band&, int64_t)> walk) const {
  const int64_t tasks = passes_ * groups_ * bands_per_group_;
  const auto run = [&](int64_t task, int thread) {
    const Band band = Make(task / bands_per_group_ % groups_, task % bands_per_group_);
    if (band.size > 0) {
      walk(task / bands_per_group_ / groups_, band, tasks == walkers_ ? task : thread);
    }
  };
  if (walkers_ > 1) return context_.RunTasks(tasks, run);
  for (int64_t task = 0; task < tasks; ++task) run(task, 0);
}

}  // namespace scull::math::detail
