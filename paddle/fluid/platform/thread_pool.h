// Internal.
#pragma once

#include <atomic>
#include <cstdint>

#include "paddle/fluid/platform/function_ref.h"

namespace scull {

// Fork-join over a fixed number of threads, of which the caller is one.
//
// Each thread starts on its own range of the tasks, so a loop that is repeated finds its data in
// the same cache, and then takes what others have left. The caller never waits for a worker that
// has not started. Workers are created on first use, and anew after fork(); they spin briefly after
// a job and then sleep.
class ThreadPool {
 public:
  // `thread` is below threads(), and differs between the tasks of one Run that overlap in time.
  using Task = FunctionRef<void(int64_t task, int thread)>;

  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  int threads() const { return threads_; }

  // Calls `task` for each of [0, count), and rethrows the exception of the lowest one that threw.
  // A nested call, or one that finds the pool busy, runs on its caller alone.
  void Run(int64_t count, Task task);

 private:
  class Crew;

  Crew* CurrentCrew();

  const int threads_;
  std::atomic<Crew*> crew_ = nullptr;
};

}  // namespace scull
