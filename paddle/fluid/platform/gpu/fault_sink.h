// Internal.
#pragma once

#include <cstdint>

#include "paddle/fluid/platform/gpu/host_device.h"

namespace scull::gpu {

// The first fault since the last check, in device memory. Texts are numbers in a FaultLog.
struct FaultRecord {
  int32_t message;  // 0 while there is no fault
  int32_t label;
  int64_t values[3];
};

// Lets a kernel reject its data without a round trip to the host. Get one from GpuContext::Faults
// and pass it by value.
struct FaultSink {
  // For kernels: device.h defines it. The kernel goes on, so it must skip the bad access itself.
  // Of several reports, the one that comes first is kept.
  SCULL_DEVICE inline void Report(int64_t a = 0, int64_t b = 0, int64_t c = 0) const;

  FaultRecord* record;
  int32_t message;
  int32_t label;
};

}  // namespace scull::gpu
