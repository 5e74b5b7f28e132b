// Internal. What a back end provides: runtime.cu.cc on CUDA and HIP, emulator/runtime.cc otherwise.
//
// Calls act on the calling thread's current device. They throw kOutOfMemory or kUnavailable.
#pragma once

#include <cstdint>
#include <memory>

#include "paddle/fluid/platform/allocator.h"
#include "paddle/fluid/platform/gpu/gpu_info.h"

namespace scull::gpu {

// The size of a grid or a block. 64-bit, so that one which is too large is refused and not cut.
struct Dim3 {
  template <typename X, typename Y = int, typename Z = int>
  constexpr Dim3(X width, Y height = 1, Z depth = 1)  // NOLINT(google-explicit-constructor)
      : x(width), y(height), z(depth) {}

  int64_t x, y, z;
};

namespace runtime {

// Owns one of the back end's objects.
using Handle = std::unique_ptr<void, void (*)(void*)>;

const char* Name();

// At least one; the error says why there is none.
int CountDevices();
GpuProperties Properties(int device);

// Makes `device` the current one, and returns the one that was.
int ExchangeDevice(int device);

void* Allocate(size_t bytes);
// Waits for the kernels that may still use it.
void Free(int device, void* memory) noexcept;
// What a context lends its memory through: `cache` itself, or the emulator's checks around it.
std::shared_ptr<Allocator> Lender(std::shared_ptr<Allocator> cache);
// Host memory that the device can copy from while the host goes on.
Handle AllocatePinned(size_t bytes);

Handle CreateStream();
void WaitForStream(void* stream);

Handle CreateEvent();
void RecordEvent(void* event, void* stream);
void WaitForEvent(void* event);

enum class Direction { kUpload, kDownload, kOnDevice };

// Queues a copy. With several rows, the strides are from `row_bytes` to kMaxStride.
inline constexpr int64_t kMaxStride = INT32_MAX;
void Copy(void* stream, Direction direction, void* to, int64_t to_stride, const void* from,
          int64_t from_stride, int64_t row_bytes, int64_t rows);

// Queues a kernel. `arguments` points to each of its parameters. For the emulator, `kernel` is an
// emulator::Kernel.
void Launch(void* stream, const void* kernel, Dim3 grid, Dim3 block, int64_t shared_bytes,
            void** arguments);

}  // namespace runtime
}  // namespace scull::gpu
