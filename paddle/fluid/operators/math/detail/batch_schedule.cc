#include "paddle/fluid/operators/math/detail/batch_schedule.h"

#include <algorithm>
#include <numeric>

namespace scull::math::detail {

std::span<int64_t> SortByLength(Offsets offsets, Scratch& scratch) {
  const std::span<int64_t> order = scratch.TakeHost<int64_t>(std::ssize(offsets) - 1);
  std::iota(order.begin(), order.end(), 0);
  // std::stable_sort would allocate.
  std::sort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
    const int64_t longer_by = (offsets[a + 1] - offsets[a]) - (offsets[b + 1] - offsets[b]);
    return longer_by != 0 ? longer_by > 0 : a < b;
  });
  return order;
}

BatchSchedule ScheduleBatch(Offsets offsets, bool reverse, Scratch& scratch) {
  const std::span<const int64_t> order = SortByLength(offsets, scratch);
  const auto length = [&](int64_t sequence) { return offsets[sequence + 1] - offsets[sequence]; };
  const int64_t longest = order.empty() ? 0 : length(order[0]);
  const std::span<int64_t> steps = scratch.TakeHost<int64_t>(longest + 1);
  const std::span<int64_t> rows = scratch.TakeHost<int64_t>(offsets.back());

  int64_t next = steps[0] = 0;
  for (int64_t step = 0; step < longest; ++step) {
    for (const int64_t sequence : order) {
      if (length(sequence) <= step) break;
      rows[next++] = reverse ? offsets[sequence + 1] - 1 - step : offsets[sequence] + step;
    }
    steps[step + 1] = next;
  }
  return {order, steps, rows};
}

}  // namespace scull::math::detail
