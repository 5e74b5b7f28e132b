#include "paddle/fluid/platform/gpu/gpu_info.h"

#include "paddle/fluid/platform/build_config.h"
#include "paddle/fluid/platform/gpu/runtime.h"

namespace scull {

GpuInventory GpuDevices() {
#if SCULL_WITH_GPU
  GpuInventory inventory{.back_end = gpu::runtime::Name()};
  try {
    const int count = gpu::runtime::CountDevices();
    for (int i = 0; i < count; ++i) inventory.devices.push_back(gpu::runtime::Properties(i));
  } catch (const Error& error) {
    inventory.devices.clear();
    inventory.reason = error.what();
  }
  return inventory;
#else
  return {.back_end = "none", .reason = "this build of scull has no GPU back end"};
#endif
}

}  // namespace scull
