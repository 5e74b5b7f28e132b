// The limits that the benchmarks are held against, measured with the same threads as they are.
#pragma once

#include "paddle/fluid/platform/device_context.h"

namespace scull::bench {

// Both are per second.
struct MachinePeak {
  double flops = 0;  // of float32 multiply-adds in registers; 0 on a GPU, where it is not measured
  double bytes = 0;  // read plus written, by a copy that is too large for the caches
};

MachinePeak MeasurePeak(const DeviceContext& context);

}  // namespace scull::bench
