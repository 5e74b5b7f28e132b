#include "paddle/fluid/platform/arena_allocator.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "paddle/fluid/platform/allocation_limit.h"
#include "paddle/fluid/platform/thread_tally.h"

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(data, bytes) static_cast<void>(data), static_cast<void>(bytes)
#define ASAN_UNPOISON_MEMORY_REGION ASAN_POISON_MEMORY_REGION
#endif

namespace scull {
namespace {

constexpr size_t kFirstReservation = size_t{1} << 30;
// Each request looks at every live block, so a loop that fills a tensor array would take quadratic
// time without this bound.
constexpr size_t kMostBlocks = 4096;

// Never zero, so that every block has an address of its own. GPU libraries like 256-byte alignment.
size_t Footprint(size_t bytes) { return (bytes / 256 + 1) * 256; }

}  // namespace

ArenaAllocator::ArenaAllocator(Allocator& upstream)
    : Allocator(upstream.place()), upstream_(upstream) {
  if (&upstream == &AlignedAllocator()) pages_.Reserve(kFirstReservation);
  data_ = pages_.data();
}

ArenaAllocator::~ArenaAllocator() { SetAddressable(data_, capacity_, true); }

Allocation ArenaAllocator::Allocate(size_t bytes) {
  AllocationLimit::Check(bytes);
  if (bytes > PTRDIFF_MAX) return upstream_.Allocate(bytes);  // which refuses, in its own words
  if (live_ == kMostBlocks) return upstream_.Allocate(bytes);
  const size_t footprint = Footprint(bytes);
  size_t position = live_;
  size_t tightest = SIZE_MAX;
  for (size_t i = 0, end = 0; i < live_; ++i) {
    const size_t gap = blocks_[i]->offset - end;
    if (gap >= footprint && gap < tightest) position = i, tightest = gap;
    end = blocks_[i]->offset + Footprint(blocks_[i]->bytes);
  }

  if (live_ == blocks_.size()) blocks_.push_back(std::make_unique<Block>());
  Block& block = *blocks_[live_];
  const Block* before = position > 0 ? blocks_[position - 1].get() : nullptr;
  block.offset = before != nullptr ? before->offset + Footprint(before->bytes) : 0;
  block.bytes = bytes;
  block.owner = this;
  if (block.offset + footprint <= capacity_ || GrowInPlace(block.offset + footprint)) {
    block.data = data_ + block.offset;
    SetAddressable(block.data, bytes, true);
  } else {
    block.overflow = upstream_.Allocate(bytes);
    block.data = block.overflow.data();
    extent_ = std::max(extent_, block.offset + footprint);
  }
  auto* records = blocks_.data();
  std::rotate(records + position, records + live_, records + live_ + 1);
  ++live_;
  return Allocation(&block);
}

void ArenaAllocator::Release(MemoryBlock* block) noexcept {
  auto* end = blocks_.data() + live_--;
  auto* found = std::find_if(blocks_.data(), end, [&](auto& live) { return live.get() == block; });
  if ((*found)->overflow.owner() == nullptr) SetAddressable(block->data, block->bytes, false);
  (*found)->overflow = {};
  std::rotate(found, found + 1, end);
}

bool ArenaAllocator::GrowInPlace(size_t bytes) noexcept {
  if (!pages_.Resize(bytes)) return false;
  SetAddressable(data_ + capacity_, bytes - capacity_, false);
  capacity_ = bytes;
  return true;
}

void ArenaAllocator::Grow() noexcept {
  if (live_ == 0 && extent_ > capacity_) ReplaceBuffer(std::exchange(extent_, 0));
  settled_ = capacity_;
}

void ArenaAllocator::ReplaceBuffer(size_t bytes) noexcept {
  SetAddressable(data_, capacity_, true);
  if (place().is_gpu()) ++thread_tally.arena_moves;
  buffer_ = {};  // first, so that the two are never held at once
  capacity_ = 0;
  if (pages_.data() != nullptr) pages_.Reserve(2 * bytes);
  data_ = pages_.data();
  if (data_ != nullptr) return;  // the next run grows into the new reservation
  try {
    buffer_ = upstream_.Allocate(bytes);
  } catch (const std::exception&) {
    return;  // all will overflow
  }
  data_ = buffer_.data();
  capacity_ = bytes;
  SetAddressable(data_, capacity_, false);
}

void ArenaAllocator::ForgetOverflow() noexcept {
  extent_ = 0;
  if (live_ > 0 || capacity_ == settled_) return;
  SetAddressable(data_ + settled_, capacity_ - settled_, true);
  capacity_ = settled_;
  pages_.Resize(capacity_);
}

// Lets AddressSanitizer see overruns and late uses inside the buffer.
void ArenaAllocator::SetAddressable(const std::byte* data, size_t bytes, bool addressable) const {
  if (!place().is_cpu()) return;
  if (addressable) {
    ASAN_UNPOISON_MEMORY_REGION(data, bytes);
  } else {
    ASAN_POISON_MEMORY_REGION(data, bytes);
  }
}

}  // namespace scull
