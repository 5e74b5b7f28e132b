// Public. What GPUs this machine offers. Part of every build.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace scull {

struct GpuProperties {
  std::string name;
  int64_t memory_bytes = 0;
  int multiprocessors = 0;
  int warp_size = 0;
  int64_t max_shared_bytes = 0;  // for one block
};

struct GpuInventory {
  std::string back_end;  // "cuda", "hip", "emulator" or "none"
  std::vector<GpuProperties> devices;
  std::string reason;  // why there are no devices, if there are none
};

// A missing or failing driver is a `reason`, not an exception.
GpuInventory GpuDevices();

}  // namespace scull
