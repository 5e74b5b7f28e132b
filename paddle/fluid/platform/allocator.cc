#include "paddle/fluid/platform/allocator.h"

#include <cstdint>
#include <new>

#include "paddle/fluid/platform/allocation_limit.h"
#include "paddle/fluid/platform/huge_pages.h"

namespace scull {
namespace {

// Keeps a block's record in front of its data, so that both take one allocation. It aligns the data
// itself, because glibc is slow to reuse a block that it was asked to align.
class HeapAllocator final : public Allocator {
 public:
  HeapAllocator() : Allocator(Place::Cpu()) {}

  Allocation Allocate(size_t bytes) override {
    AllocationLimit::Check(bytes);
    constexpr size_t kOverhead = sizeof(MemoryBlock) + kAlignment;
    void* memory =
        bytes < PTRDIFF_MAX - kOverhead ? ::operator new(kOverhead + bytes, std::nothrow) : nullptr;
    if (memory == nullptr) {
      Fail(ErrorCode::kOutOfMemory, "out of memory: cannot allocate {} bytes on the cpu", bytes);
    }
    std::byte* data = static_cast<std::byte*>(memory) + sizeof(MemoryBlock);
    data += -reinterpret_cast<uintptr_t>(data) % kAlignment;
    // Large tensors are read at random or once through, so each small page would cost a TLB miss.
    AdviseHugePages(data, bytes);
    return Allocation(new (memory) MemoryBlock{data, bytes, this});
  }

 private:
  void Release(MemoryBlock* block) noexcept override { ::operator delete(block); }
};

}  // namespace

void Allocation::Drop() noexcept {
  if (block_->references.fetch_sub(1, std::memory_order_acq_rel) == 1) {
    block_->owner->Release(block_);
  }
}

Allocator& AlignedAllocator() {
  static Allocator* const allocator = new HeapAllocator;  // outlives static tensors
  return *allocator;
}

}  // namespace scull
