// Public.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace scull {

// Collects timed events, such as the operators of Model::Run. Thread-safe.
class Profiler {
 public:
  using Clock = std::chrono::steady_clock;

  // What an event did. 0 stands for unknown too.
  struct Work {
    std::string_view type;  // of the operator that ran, which after fusion is not in its name
    double flops = 0;       // two for each multiply-add
    double bytes = 0;       // of its inputs and outputs
  };

  // All events of one name.
  struct Total {
    std::string name;
    std::string type;
    int64_t calls = 0;
    double seconds = 0;
    double flops = 0;
    double bytes = 0;
  };

  struct Event {
    size_t total;  // its index in totals()
    int thread;
    double start;  // seconds since the profiler was made
    double seconds;
  };

  // Later events still count towards the totals, but are not kept.
  explicit Profiler(size_t max_events = 100000) : max_events_(max_events) {}

  // An event that began at `start` and ends now.
  void Record(std::string_view name, Clock::time_point start) {
    Record(name, start, Clock::now(), {});
  }
  void Record(std::string_view name, Clock::time_point start, Clock::time_point end,
              const Work& work);

  // In order of first appearance.
  std::vector<Total> totals() const;
  std::vector<Event> events() const;

 private:
  const size_t max_events_;
  const Clock::time_point origin_ = Clock::now();
  mutable std::mutex mutex_;
  std::map<std::string, size_t, std::less<>> indices_;
  std::vector<Total> totals_;
  std::vector<Event> events_;
};

}  // namespace scull
