#include "paddle/fluid/platform/allocator.h"

#include <cstdint>
#include <new>

namespace scull {
namespace {

// Keeps a block's record in front of its data, so that both take one allocation.
class HeapAllocator final : public Allocator {
 public:
  HeapAllocator() : Allocator(Place::Cpu()) {}

  Allocation Allocate(size_t bytes) override {
    static_assert(sizeof(MemoryBlock) <= kAlignment);
    void* memory = bytes < PTRDIFF_MAX - kAlignment
                       ? ::operator new(kAlignment + bytes, kAlignVal, std::nothrow)
                       : nullptr;
    if (memory == nullptr) {
      Fail(ErrorCode::kOutOfMemory, "out of memory: cannot allocate {} bytes on the cpu", bytes);
    }
    std::byte* data = static_cast<std::byte*>(memory) + kAlignment;
    return Allocation(new (memory) MemoryBlock{data, bytes, this});
  }

 private:
  static constexpr std::align_val_t kAlignVal{kAlignment};

  void Release(MemoryBlock* block) noexcept override { ::operator delete(block, kAlignVal); }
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
