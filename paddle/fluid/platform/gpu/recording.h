// Internal: work on a GPU, recorded as a CUDA or HIP graph so that one call queues all of it.
#pragma once

#include <memory>
#include <vector>

#include "paddle/fluid/platform/gpu/gpu_context.h"
#include "paddle/fluid/platform/gpu/runtime.h"

namespace scull::gpu {

// A replay repeats the launches and copies with the same arguments and the same uploaded bytes. It
// keeps what the work took from the context's allocator, but not the arenas: the owner must drop it
// when one of those moves (see thread_tally.h). No other thread may use the context meanwhile.
class Recording {
 public:
  // Work that uploads more is not recorded, since those bytes stay pinned.
  static constexpr int64_t kMaxUploadBytes = 16 << 20;

  explicit Recording(const GpuContext& context) : context_(context) {}

  // Runs `work` as usual, and tells whether it can be recorded: it must neither wait for the device
  // nor draw random numbers. This also leaves in the context's cache all that Capture will take,
  // for the driver gives no memory during a capture.
  bool Rehearse(FunctionRef<void()> work);
  // Records the same work without running it. False if the driver or a library refuses.
  bool Capture(FunctionRef<void()> work);
  void Replay() const;

  // The rest is for GpuContext, which reports to the one that is watching this thread, if any.
  static Recording* Current();
  void NoteWait();
  void NoteAllocation(const Allocation& memory);
  // True if it has queued the upload itself, from memory that every replay can read.
  bool TakeUpload(const Transfer& transfer);

 private:
  void Watch(FunctionRef<void()> work);

  const GpuContext& context_;
  bool capturing_ = false;
  bool waited_ = false;
  std::vector<Allocation> memory_;
  runtime::Handle uploads_{nullptr, nullptr};
  int64_t upload_capacity_ = 0;
  int64_t upload_bytes_ = 0;
  runtime::Handle graph_{nullptr, nullptr};
};

// runtime::Free, put off while any thread captures: it waits for the whole device, which would
// break that capture.
void FreeBetweenCaptures(int device, void* memory) noexcept;

}  // namespace scull::gpu
