// Internal.
#pragma once

#include "paddle/fluid/platform/gpu/emulator/emulator.h"
#include "paddle/fluid/platform/gpu/emulator/kernel.h"
#include "paddle/fluid/platform/gpu/runtime.h"

namespace scull::gpu::emulator {

// The least that any supported GPU has.
inline constexpr int64_t kMaxSharedBytes = 64 << 10;

// Runs every thread of a grid to its end, within the caller's DeviceAccess. Throws kInvalidArgument
// if threads disagree about a barrier or a warp operation.
void RunGrid(const Kernel& kernel, Dim3 grid, Dim3 block, int64_t shared_bytes,
             const Options& options);

// Whether the calling thread is running a kernel's code.
bool InKernel();

}  // namespace scull::gpu::emulator
