// Internal.
#pragma once

#include <cstddef>

namespace scull {

// A range of host addresses, of which a prefix is memory. It grows without moving, and in huge
// pages where the system has them: those spare page faults and TLB misses, and fill a cache evenly.
class ReservedPages {
 public:
  ReservedPages() = default;
  ReservedPages(const ReservedPages&) = delete;
  ReservedPages& operator=(const ReservedPages&) = delete;
  ~ReservedPages() { Release(); }

  // Gives up what it held. It stays empty if the system refuses.
  void Reserve(size_t bytes) noexcept;
  // Makes the first `bytes` usable, and returns the rest to the system. False if it cannot.
  bool Resize(size_t bytes) noexcept;

  // Null if nothing is reserved.
  std::byte* data() const { return data_; }

 private:
  void Release() noexcept;

  void* mapping_ = nullptr;
  std::byte* data_ = nullptr;
  size_t reserved_ = 0;
  size_t usable_ = 0;
};

}  // namespace scull
