// Internal.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "paddle/fluid/platform/gpu/fault_sink.h"
#include "paddle/fluid/platform/gpu/runtime.h"

namespace scull::gpu {

// The host's end of one stream's FaultSinks. Thread-safe; the stream's device must be current.
class FaultLog {
 public:
  FaultLog(Allocator& memory, void* stream) : memory_(memory), stream_(stream) {}

  FaultSink Sink(std::string_view label, std::string_view message);

  // Waits for the stream. If a kernel has reported a fault, forgets it and throws it.
  void WaitAndCheck();

 private:
  int32_t Number(std::string_view text);
  void ClearRecord();

  Allocator& memory_;
  void* const stream_;
  std::mutex mutex_;
  // Made with the first sink: until then there is nothing to fetch.
  Allocation record_;
  runtime::Handle mirror_{nullptr, nullptr};
  // Copies, since a fault may surface after its operator is gone. Number n is texts_[n - 1].
  std::map<std::string, int32_t, std::less<>> numbers_;
  std::vector<std::string> texts_;
};

}  // namespace scull::gpu
