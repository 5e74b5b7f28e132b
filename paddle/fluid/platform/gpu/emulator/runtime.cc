// The runtime on the emulator. Work is done when it is queued, so there is never any to wait for.
#include "paddle/fluid/platform/gpu/runtime.h"

#include <cstring>
#include <map>
#include <mutex>
#include <utility>

#include "paddle/fluid/platform/gpu/emulator/emulator.h"
#include "paddle/fluid/platform/gpu/emulator/memory.h"
#include "paddle/fluid/platform/gpu/emulator/scheduler.h"
#include "paddle/fluid/platform/gpu/emulator/stream.h"
#include "paddle/fluid/platform/gpu/graph_runtime.h"

namespace scull::gpu::runtime {
namespace {

using emulator::Stream;

// Host memory that a graph may copy from.
class PinnedMemory {
 public:
  void* Allocate(size_t bytes) {
    const std::lock_guard lock(mutex_);
    Allocation memory = AlignedAllocator().Allocate(bytes);
    std::byte* data = memory.data();
    blocks_.emplace(data, std::move(memory));
    return data;
  }
  void Free(void* data) {
    const std::lock_guard lock(mutex_);
    blocks_.erase(data);
  }
  bool Holds(const void* address) {
    const std::lock_guard lock(mutex_);
    const auto block = blocks_.lower_bound(address);
    return block != blocks_.end() && address < block->second.data() + block->second.bytes();
  }

 private:
  std::mutex mutex_;
  std::map<const void*, Allocation, std::greater<>> blocks_;
};

PinnedMemory& Pinned() {
  static auto& memory = *new PinnedMemory;  // outlives static contexts
  return memory;
}

thread_local int current_device = 0;

Stream& Use(void* handle) {
  Stream& stream = *static_cast<Stream*>(handle);
  SCULL_ENFORCE(stream.device() == current_device, "emulator: a stream of {} is used on {}",
                Place::Gpu(stream.device()), Place::Gpu(current_device));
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

void* Allocate(size_t bytes) {
  emulator::RefuseDuringCapture("allocate device memory");
  return emulator::MapDeviceMemory(bytes);
}

void Free(int /*device*/, void* memory) noexcept {
  emulator::BreakCaptures();
  emulator::UnmapDeviceMemory(memory);
}

std::shared_ptr<Allocator> Lender(std::shared_ptr<Allocator> cache) {
  return emulator::MakeCheckedAllocator(std::move(cache));
}

Handle AllocatePinned(size_t bytes) {
  emulator::RefuseDuringCapture("allocate pinned memory");
  return {Pinned().Allocate(bytes), [](void* memory) { Pinned().Free(memory); }};
}

Handle CreateStream() {
  return {new Stream(current_device), [](void* stream) { delete static_cast<Stream*>(stream); }};
}

void WaitForStream(void* stream) {
  Use(stream);
  emulator::RefuseDuringCapture("wait for a stream");
  emulator::CloseDeviceMemory();
}

Handle CreateEvent() { return {nullptr, nullptr}; }

void RecordEvent(void* /*event*/, void* stream) { Use(stream); }

void WaitForEvent(void* /*event*/) { emulator::RefuseDuringCapture("wait for an event"); }

void Copy(void* stream, Direction direction, void* to, int64_t to_stride, const void* from,
          int64_t from_stride, int64_t row_bytes, int64_t rows) {
  Stream& queue = Use(stream);
  const void* host_end = direction == Direction::kUpload ? from : to;
  const bool must_be_pinned = queue.capturing() && direction != Direction::kOnDevice;
  if (must_be_pinned && !Pinned().Holds(host_end)) {
    emulator::RefuseDuringCapture("copy with pageable memory");
  }
  queue.Queue([=] {
    SCULL_ENFORCE(!must_be_pinned || Pinned().Holds(host_end),
                  "emulator: a graph copies with pinned memory that has been freed");
    const emulator::DeviceAccess access;
    CheckEnd("target", direction != Direction::kDownload, to, (rows - 1) * to_stride + row_bytes);
    CheckEnd("source", direction != Direction::kUpload, from, (rows - 1) * from_stride + row_bytes);
    for (int64_t row = 0; row < rows; ++row) {
      std::memcpy(static_cast<std::byte*>(to) + row * to_stride,
                  static_cast<const std::byte*>(from) + row * from_stride, row_bytes);
    }
  });
}

void Launch(void* stream, const void* kernel, Dim3 grid, Dim3 block, int64_t shared_bytes,
            void** arguments) {
  Stream& queue = Use(stream);
  const auto& emulated = *static_cast<const emulator::Kernel*>(kernel);
  const emulator::DeviceAccess access;
  for (size_t i = 0; i < emulated.arguments.size(); ++i) {
    CheckArgument(i, emulated.arguments[i], arguments[i]);
  }
  emulator::Closure run = emulated.run;
  Allocation kept;
  if (queue.capturing()) {
    kept = AlignedAllocator().Allocate(run.bytes);
    run.data = std::memcpy(kept.data(), run.data, run.bytes);
  }
  queue.Queue([run, kept, grid, block, shared_bytes, options = queue.options()] {
    const emulator::DeviceAccess running;
    emulator::RunGrid({run, {}}, grid, block, shared_bytes, options);
  });
}

Handle Capture(void* stream, FunctionRef<void()> work) {
  return {new emulator::Graph(Use(stream).Capture(work)),
          [](void* graph) { delete static_cast<emulator::Graph*>(graph); }};
}

void LaunchGraph(void* graph, void* stream) {
  Stream& queue = Use(stream);
  for (const auto& node : *static_cast<const emulator::Graph*>(graph)) queue.Queue(node);
}

}  // namespace scull::gpu::runtime
