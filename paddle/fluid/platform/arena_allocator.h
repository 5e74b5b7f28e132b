// Internal.
#pragma once

#include <memory>
#include <vector>

#include "paddle/fluid/platform/allocator.h"

namespace scull {

// Lays allocations out in one buffer: each takes the tightest gap between those that are alive.
// What reaches past the buffer's end comes from `upstream` instead, and Grow() then makes room for
// it, so the same requests a second time allocate nothing.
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
  void ForgetOverflow() noexcept { extent_ = capacity(); }

  size_t capacity() const { return buffer_.bytes(); }

 private:
  struct Block : MemoryBlock {
    size_t offset = 0;
    Allocation overflow;
  };

  void Release(MemoryBlock* block) noexcept override;
  void SetAddressable(const std::byte* data, size_t bytes, bool addressable) const;

  Allocator& upstream_;
  Allocation buffer_;
  size_t extent_ = 0;
  // The first live_ are in use, in order of offset; the others are spare records.
  std::vector<std::unique_ptr<Block>> blocks_;
  size_t live_ = 0;
};

}  // namespace scull
