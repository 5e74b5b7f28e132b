// Internal: what makes Ctrl-C work while the library runs.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <chrono>

#include "paddle/fluid/platform/interruption.h"

namespace scull::python {

// Releases the GIL while it lives, but lets Python's signal handlers run between two operators.
// What one of them raises ends the call.
class LongCall {
 public:
  LongCall() = default;

  void operator()() const {
    if (Clock::now() < next_check_) return;
    next_check_ = Clock::now() + kInterval;
    if (gettid() != getpid()) return;  // only the main thread handles signals
    const nanobind::gil_scoped_acquire locked;
    if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
  }

 private:
  using Clock = std::chrono::steady_clock;
  // Taking the GIL from a busy thread costs 5 ms.
  static constexpr auto kInterval = std::chrono::milliseconds(200);

  mutable Clock::time_point next_check_ = Clock::now() + kInterval;
  nanobind::gil_scoped_release unlocked_;
  Interruption interruption_{*this};
};

}  // namespace scull::python
