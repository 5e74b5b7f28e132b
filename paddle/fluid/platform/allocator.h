// Internal.
#pragma once

#include <atomic>
#include <cstddef>
#include <utility>

#include "paddle/fluid/platform/place.h"

namespace scull {

class Allocator;

// Allocators keep these records themselves, so one that reuses memory never calls malloc.
struct MemoryBlock {
  std::byte* data = nullptr;
  size_t bytes = 0;
  Allocator* owner = nullptr;
  std::atomic<int> references = 0;
};

// Shared ownership of a block. The last copy hands it back to its allocator.
class Allocation {
 public:
  Allocation() = default;
  explicit Allocation(MemoryBlock* block) : block_(block) {
    if (block_ != nullptr) block_->references.fetch_add(1, std::memory_order_relaxed);
  }
  Allocation(const Allocation& other) : Allocation(other.block_) {}
  Allocation(Allocation&& other) noexcept : block_(std::exchange(other.block_, nullptr)) {}
  Allocation& operator=(Allocation other) noexcept {
    std::swap(block_, other.block_);
    return *this;
  }
  ~Allocation() {
    if (block_ != nullptr) Drop();
  }

  std::byte* data() const { return block_ != nullptr ? block_->data : nullptr; }
  size_t bytes() const { return block_ != nullptr ? block_->bytes : 0; }
  const Allocator* owner() const { return block_ != nullptr ? block_->owner : nullptr; }
  bool unique() const {
    return block_ != nullptr && block_->references.load(std::memory_order_acquire) == 1;
  }

 private:
  void Drop() noexcept;

  MemoryBlock* block_ = nullptr;
};

class Allocator {
 public:
  // A cache line, and the widest vector that any kernel loads at once.
  static constexpr size_t kAlignment = 64;

  explicit Allocator(Place place) : place_(place) {}
  Allocator(const Allocator&) = delete;
  Allocator& operator=(const Allocator&) = delete;
  virtual ~Allocator() = default;

  Place place() const { return place_; }

  // At least `bytes` uninitialised, aligned bytes. Throws kOutOfMemory.
  virtual Allocation Allocate(size_t bytes) = 0;

 private:
  friend class Allocation;
  virtual void Release(MemoryBlock* block) noexcept = 0;

  Place place_;
};

// Host memory from the C++ heap. Thread-safe, and never destroyed.
Allocator& AlignedAllocator();

}  // namespace scull
