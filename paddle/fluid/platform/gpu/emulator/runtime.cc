// The runtime on the emulator. Work is done when it is queued, so there is never any to wait for.
#include "paddle/fluid/platform/gpu/runtime.h"

#include <cstring>
#include <utility>

#include "paddle/fluid/platform/gpu/emulator/emulator.h"
#include "paddle/fluid/platform/gpu/emulator/memory.h"
#include "paddle/fluid/platform/gpu/emulator/scheduler.h"

namespace scull::gpu::runtime {
namespace {

struct Stream {
  emulator::Options options;
  int device;
};

thread_local int current_device = 0;

const Stream& Use(void* handle) {
  const Stream& stream = *static_cast<Stream*>(handle);
  SCULL_ENFORCE(stream.device == current_device, "emulator: a stream of {} is used on {}",
                Place::Gpu(stream.device), Place::Gpu(current_device));
  return stream;
}

void CheckEnd(const char* end, bool on_device, const void* data, int64_t bytes) {
  if (on_device) {
    SCULL_ENFORCE(emulator::IsDeviceMemory(data, bytes),
                  "emulator: the {} of a copy is not {} bytes of device memory", end, bytes);
  } else {
    SCULL_ENFORCE(!emulator::IsDeviceMemory(data, 1),
                  "emulator: the {} of a copy is device memory, but was said to be the host's",
                  end);
  }
}

// A struct's types are unknown, so a word of it counts as a pointer if it is the address of host
// memory. Linux puts stacks, heaps and position-independent programs above this one: far above any
// size, and above the sanitizers' shadow memory, which a pair of small ints could point into.
constexpr uintptr_t kLowestHostAddress = 0x5500'0000'0000;

void CheckArgument(size_t position, const emulator::Argument& argument, const void* value) {
  for (size_t i = 0; i < (argument.is_pointer ? 1 : argument.words); ++i) {
    const void* word = nullptr;
    std::memcpy(&word, static_cast<const std::byte*>(value) + i * sizeof(word), sizeof(word));
    const auto address = reinterpret_cast<uintptr_t>(word);
    if (!argument.is_pointer && (address < kLowestHostAddress || address >> 48 != 0)) continue;
    SCULL_ENFORCE(!emulator::IsHostMemory(word),
                  "emulator: argument {} of a kernel has a host pointer at byte {}", position + 1,
                  i * sizeof(word));
  }
}

}  // namespace

const char* Name() { return "emulator"; }

int CountDevices() {
  const int count = emulator::CurrentOptions().devices;
  if (count <= 0) Fail(ErrorCode::kUnavailable, "the emulator is set to have no devices");
  return count;
}

GpuProperties Properties(int /*device*/) {
  return {.name = "emulated GPU",
          .memory_bytes = emulator::kMemoryBytes,
          .multiprocessors = 2,  // few, so that grid-stride loops go round on small inputs
          .warp_size = emulator::CurrentOptions().warp_size,
          .max_shared_bytes = emulator::kMaxSharedBytes};
}

int ExchangeDevice(int device) { return std::exchange(current_device, device); }

void* Allocate(size_t bytes) { return emulator::MapDeviceMemory(bytes); }

void Free(int /*device*/, void* memory) noexcept { emulator::UnmapDeviceMemory(memory); }

std::shared_ptr<Allocator> Lender(std::shared_ptr<Allocator> cache) {
  return emulator::MakeCheckedAllocator(std::move(cache));
}

Handle AllocatePinned(size_t bytes) {
  return {::operator new(bytes), [](void* memory) { ::operator delete(memory); }};
}

Handle CreateStream() {
  return {new Stream{emulator::CurrentOptions(), current_device},
          [](void* stream) { delete static_cast<Stream*>(stream); }};
}

void WaitForStream(void* stream) {
  Use(stream);
  emulator::CloseDeviceMemory();
}

Handle CreateEvent() { return {nullptr, nullptr}; }

void RecordEvent(void* /*event*/, void* stream) { Use(stream); }

void WaitForEvent(void* /*event*/) {}

void Copy(void* stream, Direction direction, void* to, int64_t to_stride, const void* from,
          int64_t from_stride, int64_t row_bytes, int64_t rows) {
  Use(stream);
  const emulator::DeviceAccess access;
  CheckEnd("target", direction != Direction::kDownload, to, (rows - 1) * to_stride + row_bytes);
  CheckEnd("source", direction != Direction::kUpload, from, (rows - 1) * from_stride + row_bytes);
  for (int64_t row = 0; row < rows; ++row) {
    std::memcpy(static_cast<std::byte*>(to) + row * to_stride,
                static_cast<const std::byte*>(from) + row * from_stride, row_bytes);
  }
}

void Launch(void* stream, const void* kernel, Dim3 grid, Dim3 block, int64_t shared_bytes,
            void** arguments) {
  const auto& emulated = *static_cast<const emulator::Kernel*>(kernel);
  const emulator::DeviceAccess access;
  for (size_t i = 0; i < emulated.arguments.size(); ++i) {
    CheckArgument(i, emulated.arguments[i], arguments[i]);
  }
  emulator::RunGrid(emulated, grid, block, shared_bytes, Use(stream).options);
}

}  // namespace scull::gpu::runtime
