// Internal.
#pragma once

#include <memory>
#include <vector>

#include "paddle/fluid/platform/allocator.h"
#include "paddle/fluid/platform/reserved_pages.h"

namespace scull {

// Lays allocations out in one buffer: each takes the tightest gap between those that are alive.
// What reaches past the buffer's end comes from `upstream` instead, and Grow() then makes room for
// it, so the same requests a second time allocate nothing. Over the host's heap, the buffer is
// reserved pages and grows in place, so old and new memory are never held side by side.
//
// Not thread-safe. It must outlive its allocations.
class ArenaAllocator final : public Allocator {
 public:
  explicit ArenaAllocator(Allocator& upstream);
  ~ArenaAllocator() override;

  Allocation Allocate(size_t bytes) override;

  // Enlarges the buffer to the widest layout so far, if nothing is alive and memory allows.
  void Grow() noexcept;
  // Forgets the layouts that did not fit, so that a failed run does not decide the buffer's size.
  void ForgetOverflow() noexcept;

  size_t capacity() const { return capacity_; }

 private:
  struct Block : MemoryBlock {
    size_t offset = 0;
    Allocation overflow;
  };

  void Release(MemoryBlock* block) noexcept override;
  bool GrowInPlace(size_t bytes) noexcept;
  void ReplaceBuffer(size_t bytes) noexcept;
  void SetAddressable(const std::byte* data, size_t bytes, bool addressable) const;

  Allocator& upstream_;
  ReservedPages pages_;
  Allocation buffer_;  // where there are no pages
  std::byte* data_ = nullptr;
  size_t capacity_ = 0;
  size_t settled_ = 0;  // the capacity after the last Grow
  size_t extent_ = 0;   // of the widest layout that has not fitted
  // The first live_ are in use, in order of offset; the others are spare records.
  std::vector<std::unique_ptr<Block>> blocks_;
  size_t live_ = 0;
};

}  // namespace scull
