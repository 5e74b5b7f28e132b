// Internal: what both plug-ins need.
#pragma once

#include <chrono>
#include <exception>
#include <string>

#include "paddle/fluid/platform/collective/plugin_interface.h"

#define SCULL_PLUGIN_EXPORT extern "C" __attribute__((visibility("default")))

namespace scull::collective {

inline ScullFailure Keep(const char* message) {
  thread_local std::string kept;
  return (kept = message).c_str();
}

// No exception may cross the C interface.
template <typename Body>
ScullFailure Guarded(const Body& body) {
  try {
    body();
    return nullptr;
  } catch (const std::exception& error) {
    return Keep(error.what());
  }
}

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
};

}  // namespace scull::collective
