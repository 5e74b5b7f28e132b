#include "paddle/fluid/platform/device_context_manager.h"

namespace scull {

const DeviceContext& DeviceContextManager::Get(Place place) {
  const std::lock_guard lock(mutex_);
  for (const auto& context : contexts_) {
    if (context->place() == place) return *context;
  }
  return *contexts_.emplace_back(Create(place));
}

std::unique_ptr<DeviceContext> DeviceContextManager::Create(Place place) const {
  if (place.is_cpu()) return std::make_unique<CpuContext>(cpu_options_);
  Fail(ErrorCode::kUnavailable,
       "cannot use {}: this build of scull has no GPU back end; build the cuda or hip preset",
       place);
}

}  // namespace scull
