// Internal.
#pragma once

#include <algorithm>
#include <utility>

#include "paddle/fluid/platform/limit_error.h"

namespace scull {

// While one lives, the allocators refuse this thread any larger block. That is how
// Limits::tensor_bytes reaches every tensor and all scratch memory, whoever shapes them.
class AllocationLimit {
 public:
  explicit AllocationLimit(int64_t bytes)
      : outer_(std::exchange(most_, std::max<int64_t>(bytes, 0))) {}
  AllocationLimit(const AllocationLimit&) = delete;
  AllocationLimit& operator=(const AllocationLimit&) = delete;
  ~AllocationLimit() { most_ = outer_; }

  // Throws kOutOfMemory if a block of this size would be refused.
  static void Check(uint64_t bytes) {
    if (bytes > most_) [[unlikely]] {
      FailAtLimit(ErrorCode::kOutOfMemory, fmt::format("a tensor needs {} bytes of memory", bytes),
                  "tensor_bytes", static_cast<int64_t>(most_));
    }
  }

 private:
  static inline thread_local uint64_t most_ = UINT64_MAX;

  uint64_t outer_;
};

}  // namespace scull
