#include "paddle/fluid/platform/reserved_pages.h"

#include <sys/mman.h>

#include <cstdint>

#include "paddle/fluid/platform/huge_pages.h"

namespace scull {
namespace {

// Up to this size, a huge page would be mostly waste.
constexpr size_t kSmall = size_t{256} << 10;

size_t ToHugePages(size_t bytes) { return (bytes + kHugePage - 1) / kHugePage * kHugePage; }

}  // namespace

void ReservedPages::Reserve(size_t bytes) noexcept {
  Release();
  // Addresses that nobody may touch count against no limit on memory.
  const size_t reserved = ToHugePages(bytes);
  void* const mapping =
      mmap(nullptr, reserved + kHugePage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return;
  const auto address = reinterpret_cast<uintptr_t>(mapping);
  mapping_ = mapping;
  data_ = static_cast<std::byte*>(mapping) + (ToHugePages(address) - address);
  reserved_ = reserved;
  AdviseHugePages(data_, reserved_);
}

bool ReservedPages::Resize(size_t bytes) noexcept {
  if (bytes > reserved_ || data_ == nullptr) return false;
  const size_t usable = bytes <= kSmall ? kSmall : ToHugePages(bytes);
  if (usable > usable_) {
    if (mprotect(data_ + usable_, usable - usable_, PROT_READ | PROT_WRITE) != 0) return false;
  } else if (usable < usable_) {
    madvise(data_ + usable, usable_ - usable, MADV_DONTNEED);
    mprotect(data_ + usable, usable_ - usable, PROT_NONE);
  }
  usable_ = usable;
  return true;
}

void ReservedPages::Release() noexcept {
  if (mapping_ != nullptr) munmap(mapping_, reserved_ + kHugePage);
  mapping_ = data_ = nullptr;
  reserved_ = usable_ = 0;
}

}  // namespace scull
