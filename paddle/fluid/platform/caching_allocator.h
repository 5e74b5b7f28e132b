// Internal.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "paddle/fluid/platform/allocator.h"

namespace scull {

// Keeps released blocks for later requests of about their size. Before it grows, it trims its spare
// bytes to twice what was ever lent at once; it gives them all up before it reports kOutOfMemory.
//
// Thread-safe. Its allocations keep it alive; `upstream` must outlive them.
class CachingAllocator final : public Allocator,
                               public std::enable_shared_from_this<CachingAllocator> {
 public:
  static std::shared_ptr<CachingAllocator> Create(Allocator& upstream);

  Allocation Allocate(size_t bytes) override;

  size_t spare_bytes() const;

 private:
  struct Block : MemoryBlock {
    Allocation memory;
    std::shared_ptr<CachingAllocator> lender;  // set while the block is in use
  };

  explicit CachingAllocator(Allocator& upstream);
  std::unique_ptr<Block> NewBlock(size_t bytes);
  void Release(MemoryBlock* block) noexcept override;

  Allocator& upstream_;
  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<Block>> spare_;  // oldest first
  size_t lent_blocks_ = 0;
  size_t lent_bytes_ = 0;
  size_t peak_lent_bytes_ = 0;
  size_t spare_bytes_ = 0;
};

}  // namespace scull
