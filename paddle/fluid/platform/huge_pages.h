// Internal.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

namespace scull {

inline constexpr size_t kHugePage = size_t{2} << 20;

// Asks for the whole huge pages within that range to be such. The system may ignore it.
inline void AdviseHugePages([[maybe_unused]] std::byte* data, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
  const size_t skipped = -reinterpret_cast<uintptr_t>(data) % kHugePage;
  if (bytes < skipped + kHugePage) return;
  madvise(data + skipped, (bytes - skipped) / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
}

}  // namespace scull
