#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>
#include <vector>

#include "paddle/fluid/platform/cpu_context.h"
#include "paddle/fluid/platform/integer_math.h"
#include "tests/harness/variants.h"

namespace scull::test {
namespace {

// A read or write past the end of a block faults. Blocks are aligned only to their elements.
class GuardedAllocator final : public Allocator {
 public:
  GuardedAllocator() : Allocator(Place::Cpu()) {}

  Allocation Allocate(size_t bytes) override {
    void* pages =
        mmap(nullptr, Usable(bytes) + page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    SCULL_ENFORCE(
        pages != MAP_FAILED && mprotect(pages, Usable(bytes), PROT_READ | PROT_WRITE) == 0,
        "cannot map {} bytes", bytes);
    std::byte* data = static_cast<std::byte*>(pages) + Usable(bytes) - bytes;
    return Allocation(new MemoryBlock{data, bytes, this});
  }

 private:
  size_t Usable(size_t bytes) const { return RoundUp(static_cast<int64_t>(bytes) + 1, page_); }

  void Release(MemoryBlock* block) noexcept override {
    munmap(block->data + block->bytes - Usable(block->bytes), Usable(block->bytes) + page_);
    delete block;
  }

  const int64_t page_ = sysconf(_SC_PAGESIZE);
};

}  // namespace

void ForEachVariant(const std::function<void(const Variant&)>& run) {
  static GuardedAllocator allocator;
  static const auto contexts = [] {
    std::vector<std::unique_ptr<CpuContext>> all;
    // An emulated CPU is slow, and is there for its best instruction set.
    const bool best_only = std::getenv("SCULL_TEST_BEST_ISA") != nullptr;
    for (const Isa isa : best_only ? SupportedIsas().last(1) : SupportedIsas()) {
      for (const int threads : {1, 2, 5}) {
        all.push_back(std::make_unique<CpuContext>(CpuOptions{threads, isa, /*grain=*/1}));
      }
    }
    return all;
  }();
  for (const auto& context : contexts) {
    const std::string isa(ToString(context->isa()));
    run({*context, allocator, fmt::format("{}, {} threads", isa, context->threads()), isa});
  }
}

}  // namespace scull::test
