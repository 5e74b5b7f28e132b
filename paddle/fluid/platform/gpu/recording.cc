#include "paddle/fluid/platform/gpu/recording.h"

#include <mutex>
#include <utility>

#include "paddle/fluid/platform/gpu/graph_runtime.h"
#include "paddle/fluid/platform/gpu/scoped_device.h"
#include "paddle/fluid/platform/gpu/staging.h"
#include "paddle/fluid/platform/integer_math.h"
#include "paddle/fluid/platform/thread_tally.h"

namespace scull::gpu {
namespace {

thread_local Recording* current_recording = nullptr;

// Holds back every Free while one of these lives.
class CaptureScope {
 public:
  CaptureScope() {
    const std::lock_guard lock(shared().mutex);
    ++shared().captures;
  }
  CaptureScope(const CaptureScope&) = delete;
  CaptureScope& operator=(const CaptureScope&) = delete;
  ~CaptureScope() {
    const std::lock_guard lock(shared().mutex);
    if (--shared().captures > 0) return;
    for (const auto& [device, memory] : shared().held) runtime::Free(device, memory);
    shared().held.clear();
  }

  static void Free(int device, void* memory) {
    const std::lock_guard lock(shared().mutex);
    if (shared().captures == 0) return runtime::Free(device, memory);
    shared().held.emplace_back(device, memory);
  }

 private:
  struct Shared {
    std::mutex mutex;
    int captures = 0;
    std::vector<std::pair<int, void*>> held;
  };

  static Shared& shared() {
    static auto& state = *new Shared;  // outlives static tensors
    return state;
  }
};

}  // namespace

bool Recording::Rehearse(FunctionRef<void()> work) {
  const int64_t draws = thread_tally.random_draws;
  Watch(work);
  memory_.clear();
  upload_capacity_ = std::exchange(upload_bytes_, 0);
  return !waited_ && thread_tally.random_draws == draws && upload_capacity_ <= kMaxUploadBytes;
}

bool Recording::Capture(FunctionRef<void()> work) {
  const ScopedDevice current(context_.place());
  const CaptureScope scope;
  try {
    if (upload_capacity_ > 0) uploads_ = runtime::AllocatePinned(upload_capacity_);
    capturing_ = true;
    graph_ = runtime::Capture(context_.stream(), [&] { Watch(work); });
    return true;
  } catch (const Error&) {
    return false;  // the rehearsal has shown that the work itself is sound
  }
}

void Recording::Replay() const {
  const ScopedDevice current(context_.place());
  runtime::LaunchGraph(graph_.get(), context_.stream());
}

Recording* Recording::Current() { return current_recording; }

void Recording::Watch(FunctionRef<void()> work) {
  struct Restore {
    ~Restore() { current_recording = outer; }
    Recording* outer;
  };
  const Restore restore = {std::exchange(current_recording, this)};
  work();
}

void Recording::NoteWait() { waited_ = true; }

void Recording::NoteAllocation(const Allocation& memory) {
  if (!waited_) memory_.push_back(memory);  // a loop, which waits, could take any amount
}

bool Recording::TakeUpload(const Transfer& transfer) {
  const int64_t offset = upload_bytes_;
  upload_bytes_ += RoundUp(transfer.rows * transfer.row_bytes, Allocator::kAlignment);
  if (!capturing_) return false;
  SCULL_ENFORCE(upload_bytes_ <= upload_capacity_, "the work uploads more than its rehearsal did");
  UploadThrough(context_.stream(), static_cast<std::byte*>(uploads_.get()) + offset, transfer);
  return true;
}

void FreeBetweenCaptures(int device, void* memory) noexcept { CaptureScope::Free(device, memory); }

}  // namespace scull::gpu
