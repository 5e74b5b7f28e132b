// Internal. The emulator's device memory: pages that fault outside a DeviceAccess. Thread-safe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "paddle/fluid/platform/allocator.h"

namespace scull::gpu::emulator {

inline constexpr int64_t kMemoryBytes = int64_t{16} << 30;

// The bytes end at a guard page, as nearly as alignment allows.
void* MapDeviceMemory(size_t bytes);
void UnmapDeviceMemory(void* memory) noexcept;

// Without protection keys, mappings of over 1 MiB stay open after a DeviceAccess, until this call.
void CloseDeviceMemory();

// Whether all of those bytes lie in one mapping.
bool IsDeviceMemory(const void* data, size_t bytes);
// Whether the host can read that address, and it is not the device's.
bool IsHostMemory(const void* address);

// Lends the blocks of `cache` so that mistakes show: each allocation starts out as NaN and ends
// where its block does, and a write to the padding at its ends aborts when it is released.
std::shared_ptr<Allocator> MakeCheckedAllocator(std::shared_ptr<Allocator> cache);

}  // namespace scull::gpu::emulator
