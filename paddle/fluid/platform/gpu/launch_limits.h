// Internal. What a launch may ask for: the tighter of NVIDIA's and AMD's limits, on every back end,
// so that a kernel which starts on one starts on all.
#pragma once

#include <cstdint>

#include "paddle/fluid/platform/gpu/gpu_context.h"
#include "paddle/fluid/platform/gpu/runtime.h"

namespace scull::gpu {

inline constexpr int kMaxBlockThreads = 1024;
inline constexpr int kMaxBlockZ = 64;
inline constexpr int64_t kMaxGridX = INT32_MAX;
inline constexpr int64_t kMaxGridYZ = 65535;
inline constexpr int64_t kMaxThreadsX = UINT32_MAX;  // grid.x * block.x
inline constexpr int kMaxArgumentBytes = 4096;

// The part of Launch that does not depend on the kernel's type.
void CheckAndLaunch(const GpuContext& context, const void* kernel, Dim3 grid, Dim3 block,
                    int64_t shared_bytes, void** arguments);

}  // namespace scull::gpu
