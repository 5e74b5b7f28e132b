#include "paddle/fluid/platform/device_context_manager.h"

#include "paddle/fluid/platform/build_config.h"
#include "paddle/fluid/platform/gpu/gpu_context.h"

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
#if SCULL_WITH_GPU
  return std::make_unique<GpuContext>(place.index());
#else
  Fail(ErrorCode::kUnavailable,
       "cannot use {}: this build of scull has no GPU back end; build the cuda or hip preset",
       place);
#endif
}

}  // namespace scull
