// Shows how training goes: on a terminal in a line that is rewritten, and otherwise in a new one
// every ten seconds.
#pragma once

#include <chrono>
#include <cstdint>

namespace scull::cli {

class TrainProgress {
 public:
  // The steps made before this run, and those that there will be after it.
  TrainProgress(int64_t done, int64_t total, int64_t epochs);
  TrainProgress(const TrainProgress&) = delete;
  TrainProgress& operator=(const TrainProgress&) = delete;
  // Ends a line that was left open, so that a message starts on its own.
  ~TrainProgress();

  // Call it after each step. `epoch` counts from 0.
  void Step(int64_t epoch, double loss);

 private:
  using Clock = std::chrono::steady_clock;

  const bool terminal_;
  const int64_t first_;
  const int64_t total_;
  const int64_t epochs_;
  const Clock::time_point start_ = Clock::now();
  int64_t done_;
  // Since the last line.
  Clock::time_point shown_ = start_;
  int64_t steps_ = 0;
  double loss_sum_ = 0;
};

}  // namespace scull::cli
