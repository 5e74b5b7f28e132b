// Wall-clock time.
#pragma once

#include <algorithm>
#include <chrono>
#include <limits>

#include "paddle/fluid/platform/device_context.h"
#include "paddle/fluid/platform/function_ref.h"

namespace scull::bench {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
};

// The shortest of several runs of `call`, each with the wait for the device.
inline double BestSeconds(const DeviceContext& context, int tries, FunctionRef<void()> call) {
  double best = std::numeric_limits<double>::infinity();
  for (int i = 0; i < tries; ++i) {
    const Stopwatch stopwatch;
    call();
    context.Synchronize();
    best = std::min(best, stopwatch.seconds());
  }
  return best;
}

}  // namespace scull::bench
