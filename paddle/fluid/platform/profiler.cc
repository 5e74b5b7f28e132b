#include "paddle/fluid/platform/profiler.h"

#include <unistd.h>

namespace scull {

void Profiler::Record(std::string_view name, Clock::time_point start, Clock::time_point end,
                      const Work& work) {
  using Seconds = std::chrono::duration<double>;
  const double seconds = Seconds(end - start).count();
  thread_local const int thread = gettid();

  const std::lock_guard lock(mutex_);
  auto found = indices_.find(name);
  if (found == indices_.end()) {
    totals_.push_back({std::string(name), std::string(work.type)});
    found = indices_.emplace(name, totals_.size() - 1).first;
  }
  Total& total = totals_[found->second];
  ++total.calls;
  total.seconds += seconds;
  total.flops += work.flops;
  total.bytes += work.bytes;
  if (events_.size() < max_events_) {
    events_.push_back({found->second, thread, Seconds(start - origin_).count(), seconds});
  }
}

std::vector<Profiler::Total> Profiler::totals() const {
  const std::lock_guard lock(mutex_);
  return totals_;
}

std::vector<Profiler::Event> Profiler::events() const {
  const std::lock_guard lock(mutex_);
  return events_;
}

}  // namespace scull
