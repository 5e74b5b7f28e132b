// Internal.
#pragma once

#include <mutex>
#include <vector>

#include "paddle/fluid/platform/device_context.h"
#include "paddle/fluid/platform/gpu/runtime.h"

namespace scull::gpu {

// Queues a copy with any strides: the runtimes take only some in one call.
void QueueCopy(void* stream, runtime::Direction direction, const Transfer& transfer);

// Packs the rows into `pinned`, and queues their upload from there.
void UploadThrough(void* stream, std::byte* pinned, const Transfer& transfer);

// Uploads through a ring of pinned chunks, so that the caller has its memory back at once and waits
// for the stream only when the whole ring is in flight. Thread-safe; the stream's device must be
// current.
class Staging {
 public:
  static constexpr int64_t kChunkBytes = 2 << 20;
  static constexpr size_t kChunks = 8;

  explicit Staging(void* stream) : stream_(stream) {}

  void Upload(const Transfer& transfer);

 private:
  struct Chunk {
    runtime::Handle memory;
    runtime::Handle drained;  // an event behind the last copy from it
  };

  std::byte* Take(int64_t bytes);

  void* const stream_;
  std::mutex mutex_;
  std::vector<Chunk> chunks_;  // the one being filled is last
  int64_t used_ = 0;
};

}  // namespace scull::gpu
