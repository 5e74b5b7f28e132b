#include "paddle/fluid/platform/gpu/gpu_context.h"

#include <cstring>
#include <map>
#include <mutex>

#include "paddle/fluid/platform/caching_allocator.h"
#include "paddle/fluid/platform/gpu/fault_log.h"
#include "paddle/fluid/platform/gpu/recording.h"
#include "paddle/fluid/platform/gpu/runtime.h"
#include "paddle/fluid/platform/gpu/scoped_device.h"
#include "paddle/fluid/platform/gpu/staging.h"

namespace scull {
namespace {

namespace runtime = gpu::runtime;

// Straight from the driver.
class DriverAllocator final : public Allocator {
 public:
  using Allocator::Allocator;

  Allocation Allocate(size_t bytes) override {
    const gpu::ScopedDevice device(place());
    auto block = std::make_unique<MemoryBlock>();
    block->data = static_cast<std::byte*>(runtime::Allocate(bytes));
    block->bytes = bytes;
    block->owner = this;
    return Allocation(block.release());
  }

 private:
  void Release(MemoryBlock* block) noexcept override {
    gpu::FreeBetweenCaptures(place().index(), block->data);
    delete block;
  }
};

// Passes on the blocks of `source`, and lets a recording keep those that its work has used.
class WatchedAllocator final : public Allocator {
 public:
  explicit WatchedAllocator(std::shared_ptr<Allocator> source)
      : Allocator(source->place()), source_(std::move(source)) {}

  Allocation Allocate(size_t bytes) override {
    Allocation memory = source_->Allocate(bytes);
    if (gpu::Recording* recording = gpu::Recording::Current()) recording->NoteAllocation(memory);
    return memory;
  }

 private:
  void Release(MemoryBlock* /*block*/) noexcept override {}  // it owns none

  std::shared_ptr<Allocator> source_;
};

// A cache for each context, because only on one stream is it safe to reuse a block at once.
std::shared_ptr<Allocator> MakeAllocator(Place place) {
  int count = 0;
  try {
    count = runtime::CountDevices();
  } catch (const Error& error) {
    Fail(ErrorCode::kUnavailable, "cannot use {}: {}", place, error.what());
  }
  if (place.index() < 0 || place.index() >= count) {
    Fail(ErrorCode::kUnavailable, "cannot use {}: the last device is {}", place,
         Place::Gpu(count - 1));
  }
  static std::mutex mutex;
  static auto& drivers = *new std::map<int, DriverAllocator>;  // outlives static tensors
  const std::lock_guard lock(mutex);
  Allocator& driver = drivers.try_emplace(place.index(), place).first->second;
  return std::make_shared<WatchedAllocator>(runtime::Lender(CachingAllocator::Create(driver)));
}

void CopyOnHost(const Transfer& transfer) {
  for (int64_t row = 0; row < transfer.rows; ++row) {
    std::memmove(static_cast<std::byte*>(transfer.to) + row * transfer.to_stride,
                 static_cast<const std::byte*>(transfer.from) + row * transfer.from_stride,
                 transfer.row_bytes);
  }
}

}  // namespace

struct GpuContext::State {
  explicit State(Allocator& memory) : faults(memory, stream.get()) {}

  runtime::Handle stream = runtime::CreateStream();
  gpu::Staging staging{stream.get()};
  gpu::FaultLog faults;
  std::recursive_mutex libraries_mutex;  // one library may be built on another
  std::map<const void*, std::shared_ptr<void>> libraries;
};

GpuContext::GpuContext(int device)
    : DeviceContext(MakeAllocator(Place::Gpu(device))), properties_(runtime::Properties(device)) {
  const gpu::ScopedDevice current(place());
  state_ = std::make_unique<State>(allocator());
}

GpuContext::~GpuContext() {
  try {
    const gpu::ScopedDevice current(place());
    runtime::WaitForStream(stream());
    state_->libraries.clear();
    state_.reset();
  } catch (const Error&) {
    // The device has failed, so nothing runs on it any more.
  }
}

void* GpuContext::stream() const { return state_->stream.get(); }

void GpuContext::Synchronize() const {
  const gpu::ScopedDevice current(place());
  if (gpu::Recording* recording = gpu::Recording::Current()) recording->NoteWait();
  state_->faults.WaitAndCheck();
}

void GpuContext::Copy(const Transfer& transfer) const {
  for (const Place end : {transfer.to_place, transfer.from_place}) {
    SCULL_ENFORCE(end.is_cpu() || end == place(), "the context of {} cannot copy from {} to {}",
                  place(), transfer.from_place, transfer.to_place);
  }
  const bool download = transfer.from_place.is_gpu() && transfer.to_place.is_cpu();
  if (transfer.rows > 0 && transfer.row_bytes > 0) {
    const gpu::ScopedDevice current(place());
    if (download) {
      gpu::QueueCopy(stream(), runtime::Direction::kDownload, transfer);
    } else if (transfer.from_place.is_gpu()) {
      gpu::QueueCopy(stream(), runtime::Direction::kOnDevice, transfer);
    } else if (transfer.to_place.is_gpu()) {
      gpu::Recording* recording = gpu::Recording::Current();
      if (recording == nullptr || !recording->TakeUpload(transfer))
        state_->staging.Upload(transfer);
    } else {
      CopyOnHost(transfer);
    }
  }
  if (download) Synchronize();
}

gpu::FaultSink GpuContext::Faults(std::string_view message) const {
  const gpu::ScopedDevice current(place());
  const char* label = label_.load(std::memory_order_acquire);
  return state_->faults.Sink(label != nullptr ? label : "", message);
}

void* GpuContext::FindLibrary(const void* key, FunctionRef<std::shared_ptr<void>()> make) const {
  const std::lock_guard lock(state_->libraries_mutex);
  std::shared_ptr<void>& library = state_->libraries[key];
  if (library == nullptr) {
    const gpu::ScopedDevice current(place());
    library = make();
  }
  return library.get();
}

}  // namespace scull
