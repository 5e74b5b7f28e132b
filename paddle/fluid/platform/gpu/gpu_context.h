// Public. The same on every GPU back end; it needs none of a vendor's headers.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <string_view>

#include "paddle/fluid/platform/device_context.h"
#include "paddle/fluid/platform/function_ref.h"
#include "paddle/fluid/platform/gpu/fault_sink.h"
#include "paddle/fluid/platform/gpu/gpu_info.h"

namespace scull {

// One GPU and one stream on it. Calls leave the thread's current device as they found it.
//
// Its memory is reused in the order of its stream, so an allocation may be dropped while this
// context's kernels are still queued. Another context may use that memory once this one has been
// synchronised, and must be synchronised itself before the allocation is dropped.
class GpuContext final : public DeviceContext {
 public:
  // Throws kUnavailable, with the reason, if there is no such device.
  explicit GpuContext(int device = 0);
  // Waits for the stream.
  ~GpuContext() override;

  const std::string& name() const { return properties_.name; }
  int warp_size() const { return properties_.warp_size; }
  int multiprocessors() const { return properties_.multiprocessors; }
  // For one block, static and dynamic together.
  int64_t max_shared_bytes() const { return properties_.max_shared_bytes; }

  // A cudaStream_t or a hipStream_t.
  void* stream() const;

  void Synchronize() const override;
  // A copy to the host synchronises. The others are only queued.
  void Copy(const Transfer& transfer) const override;

  // Where a kernel reports bad data. The next Synchronize() or copy to the host then throws
  // kInvalidArgument, and the context stays usable. `message` has a {} for each reported value.
  gpu::FaultSink Faults(std::string_view message) const;
  // Sinks made from now on start their message with "label: ". Null means no label. The text must
  // live until the next call.
  void set_fault_label(const char* label) const { label_.store(label, std::memory_order_release); }

  // This context's one T, such as a cuBLAS handle. It is made as T(*this) on first use and
  // destroyed before the stream is, both with the device current.
  template <typename T>
  T& Library() const {
    static char key;
    return *static_cast<T*>(FindLibrary(&key, [&] { return std::make_shared<T>(*this); }));
  }

 private:
  struct State;

  void* FindLibrary(const void* key, FunctionRef<std::shared_ptr<void>()> make) const;

  GpuProperties properties_;
  std::unique_ptr<State> state_;
  mutable std::atomic<const char*> label_ = nullptr;
};

}  // namespace scull
