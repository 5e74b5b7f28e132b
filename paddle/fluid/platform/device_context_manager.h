// Public.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "paddle/fluid/platform/cpu_context.h"

namespace scull {

// Makes one context for each place on first use, and owns it. Thread-safe. There is no global
// manager: each model has its own, so models share no threads or memory.
class DeviceContextManager {
 public:
  explicit DeviceContextManager(const CpuOptions& cpu_options = {}) : cpu_options_(cpu_options) {}

  // Throws kUnavailable, with the reason, for a device that this build or machine lacks.
  const DeviceContext& Get(Place place);
  const CpuContext& cpu() { return static_cast<const CpuContext&>(Get(Place::Cpu())); }

  // A further context that belongs to the caller. On a GPU it has a stream of its own.
  std::unique_ptr<DeviceContext> Create(Place place) const;

 private:
  const CpuOptions cpu_options_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<DeviceContext>> contexts_;
};

}  // namespace scull
