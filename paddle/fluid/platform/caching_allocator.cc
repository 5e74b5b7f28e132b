#include "paddle/fluid/platform/caching_allocator.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "paddle/fluid/platform/allocation_limit.h"

namespace scull {
namespace {

// Eight classes between powers of two waste at most an eighth.
size_t SizeClass(size_t bytes) {
  if (bytes > PTRDIFF_MAX) return bytes;
  const size_t step = std::max<size_t>(256, std::bit_floor(bytes) / 8);
  return std::max<size_t>(1, (bytes + step - 1) / step) * step;
}

}  // namespace

CachingAllocator::CachingAllocator(Allocator& upstream)
    : Allocator(upstream.place()), upstream_(upstream) {}

std::shared_ptr<CachingAllocator> CachingAllocator::Create(Allocator& upstream) {
  return std::shared_ptr<CachingAllocator>(new CachingAllocator(upstream));
}

Allocation CachingAllocator::Allocate(size_t bytes) {
  AllocationLimit::Check(bytes);
  bytes = SizeClass(bytes);
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Block> block;
  const auto fits = [&](const auto& spare) { return spare->bytes == bytes; };
  if (const auto found = std::find_if(spare_.rbegin(), spare_.rend(), fits);
      found != spare_.rend()) {
    block = std::move(*found);
    spare_.erase(std::next(found).base());
    spare_bytes_ -= bytes;
  } else {
    block = NewBlock(bytes);
  }
  ++lent_blocks_;
  lent_bytes_ += bytes;
  peak_lent_bytes_ = std::max(peak_lent_bytes_, lent_bytes_);
  block->lender = shared_from_this();
  return Allocation(block.release());
}

std::unique_ptr<CachingAllocator::Block> CachingAllocator::NewBlock(size_t bytes) {
  // Trimming only on a miss leaves a repeating pattern of requests alone once it is all cached.
  auto kept = spare_.begin();
  while (spare_bytes_ > 2 * peak_lent_bytes_) spare_bytes_ -= (*kept++)->bytes;
  spare_.erase(spare_.begin(), kept);
  spare_.reserve(std::bit_ceil(spare_.size() + lent_blocks_ + 1));  // so Release cannot fail

  auto block = std::make_unique<Block>();
  try {
    block->memory = upstream_.Allocate(bytes);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kOutOfMemory || spare_.empty()) throw;
    spare_.clear();
    spare_bytes_ = 0;
    block->memory = upstream_.Allocate(bytes);
  }
  block->data = block->memory.data();
  block->bytes = bytes;
  block->owner = this;
  return block;
}

void CachingAllocator::Release(MemoryBlock* block) noexcept {
  auto* returned = static_cast<Block*>(block);
  const auto self = std::move(returned->lender);  // may be the last owner: outlives the lock
  const std::lock_guard lock(mutex_);
  --lent_blocks_;
  lent_bytes_ -= block->bytes;
  spare_bytes_ += block->bytes;
  spare_.emplace_back(returned);
}

size_t CachingAllocator::spare_bytes() const {
  const std::lock_guard lock(mutex_);
  return spare_bytes_;
}

}  // namespace scull
