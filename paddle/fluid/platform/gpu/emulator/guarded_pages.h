// Internal.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>

#include "paddle/fluid/platform/enforce.h"
#include "paddle/fluid/platform/gpu/emulator/sanitizers.h"

namespace scull::gpu::emulator {

// Every float type reads these bytes as NaN, and every signed integer as -1.
inline constexpr int kPoison = 0xff;

// Whole pages, with addresses on both sides that fault.
class GuardedPages {
 public:
  static constexpr size_t kGuardBytes = 64 << 10;  // a multiple of any page size

  explicit GuardedPages(size_t bytes) {
    const size_t page = getpagesize();
    size_ = (bytes + page - 1) / page * page;
    void* mapping = mmap(nullptr, size_ + 2 * kGuardBytes, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping != MAP_FAILED) {
      data_ = static_cast<std::byte*>(mapping) + kGuardBytes;
      if (mprotect(data_, size_, PROT_READ | PROT_WRITE) == 0) return;
      munmap(mapping, size_ + 2 * kGuardBytes);
    }
    Fail(ErrorCode::kOutOfMemory, "out of memory: the emulator cannot map {} bytes", bytes);
  }
  GuardedPages(const GuardedPages&) = delete;
  GuardedPages& operator=(const GuardedPages&) = delete;
  ~GuardedPages() {
    Permit(data_, size_);
    munmap(data_ - kGuardBytes, size_ + 2 * kGuardBytes);
  }

  std::byte* begin() const { return data_; }
  std::byte* end() const { return data_ + size_; }
  size_t size() const { return size_; }

 private:
  std::byte* data_;
  size_t size_;
};

}  // namespace scull::gpu::emulator
