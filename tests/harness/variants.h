// What the harness needs from a kind of device: cpu_variants.cc and gpu_variants.cc provide it.
#pragma once

#include <functional>
#include <string>

#include "paddle/fluid/platform/device_context.h"

namespace scull::test {

// One way to run a kernel, such as AVX2 on 5 threads, or warps of 64 in reverse order.
struct Variant {
  const DeviceContext& context;
  // Memory for arguments. Where the device allows, each block ends at a guard page.
  Allocator& allocator;
  std::string name;
  // Variants of one family must give equal bits.
  std::string family;
};

void ForEachVariant(const std::function<void(const Variant&)>& run);

}  // namespace scull::test
