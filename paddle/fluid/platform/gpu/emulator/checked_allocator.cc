#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "paddle/fluid/platform/gpu/emulator/emulator.h"
#include "paddle/fluid/platform/gpu/emulator/guarded_pages.h"
#include "paddle/fluid/platform/gpu/emulator/memory.h"
#include "paddle/fluid/platform/object_pool.h"

namespace scull::gpu::emulator {
namespace {

// Not kPoison, which a kernel may copy there by mistake, but NaN in every float type too.
constexpr unsigned char kPadding[] = {0xfe, 0xff};

class CheckedAllocator final : public Allocator,
                               public std::enable_shared_from_this<CheckedAllocator> {
 public:
  explicit CheckedAllocator(std::shared_ptr<Allocator> cache)
      : Allocator(cache->place()), cache_(std::move(cache)) {}

  Allocation Allocate(size_t bytes) override {
    Allocation memory = cache_->Allocate(bytes);
    Block* block = records_.Borrow([] { return std::make_unique<Block>(); }).release();
    block->data = memory.data() + (memory.bytes() - bytes) / kAlignment * kAlignment;
    block->bytes = bytes;
    block->owner = this;
    block->memory = std::move(memory);
    block->lender = shared_from_this();

    const DeviceAccess access;
    Permit(block->memory.data(), block->memory.bytes());
    std::memset(block->data, kPoison, bytes);
    ForPadding(*block, [](unsigned char& byte, unsigned char padding) { byte = padding; });
    Forbid(block->memory.data(), block->memory.bytes());
    Permit(block->data, bytes);
    return Allocation(block);
  }

 private:
  struct Block : MemoryBlock {
    Allocation memory;
    std::shared_ptr<CheckedAllocator> lender;  // set while the block is in use
  };

  // Visits the unused bytes of the cache's block that are next to the allocation.
  template <typename Visit>
  static void ForPadding(const Block& block, const Visit& visit) {
    auto* bytes = reinterpret_cast<unsigned char*>(block.memory.data());
    const size_t begin = block.data - block.memory.data();
    for (size_t i = begin - std::min(begin, kAlignment); i < begin; ++i) {
      visit(bytes[i], kPadding[i % 2]);
    }
    for (size_t i = begin + block.bytes; i < block.memory.bytes(); ++i) {
      visit(bytes[i], kPadding[i % 2]);
    }
  }

  void Release(MemoryBlock* released) noexcept override {
    auto* block = static_cast<Block*>(released);
    {
      const DeviceAccess access;
      Permit(block->memory.data(), block->memory.bytes());
      ForPadding(*block, [&](unsigned char byte, unsigned char padding) {
        if (byte == padding) return;
        std::fprintf(stderr,
                     "emulator: overrun of device memory: a write next to %zu bytes at %p\n",
                     block->bytes, static_cast<void*>(block->data));
        std::abort();
      });
      Forbid(block->memory.data(), block->memory.bytes());
    }
    const auto self = std::move(block->lender);  // may be the last owner
    block->memory = {};
    ObjectPool<Block>::GiveBack{&records_}(block);
  }

  std::shared_ptr<Allocator> cache_;
  ObjectPool<Block> records_;
};

}  // namespace

std::shared_ptr<Allocator> MakeCheckedAllocator(std::shared_ptr<Allocator> cache) {
  return std::make_shared<CheckedAllocator>(std::move(cache));
}

}  // namespace scull::gpu::emulator
