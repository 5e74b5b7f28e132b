#include <memory>
#include <utility>
#include <vector>

#include "paddle/fluid/platform/gpu/back_end.h"
#include "paddle/fluid/platform/gpu/gpu_context.h"
#include "tests/harness/variants.h"

#if SCULL_GPU_EMULATED
#include "paddle/fluid/platform/gpu/emulator/emulator.h"
#include "paddle/fluid/platform/gpu/emulator/memory.h"
#include "paddle/fluid/platform/integer_math.h"
#endif

namespace scull::test {

#if SCULL_GPU_EMULATED
namespace {

namespace emulator = gpu::emulator;

// A read or write past the end of a block faults. Blocks are aligned only to their elements.
class GuardedAllocator final : public Allocator {
 public:
  GuardedAllocator() : Allocator(Place::Gpu()) {}

  Allocation Allocate(size_t bytes) override {
    const size_t mapped = RoundUp(static_cast<int64_t>(bytes) + 1, 256);
    auto* start = static_cast<std::byte*>(emulator::MapDeviceMemory(mapped));
    return Allocation(new MemoryBlock{start + mapped - bytes, bytes, this});
  }

 private:
  void Release(MemoryBlock* block) noexcept override {
    emulator::UnmapDeviceMemory(block->data - 1);
    delete block;
  }
};

struct Emulated {
  std::unique_ptr<GpuContext> context;
  const char* order;
};

std::vector<Emulated> MakeContexts() {
  std::vector<Emulated> all;
  for (const int warp_size : {32, 64}) {
    for (const auto& [order, name] : {std::pair(emulator::Order::kForward, "forward"),
                                      std::pair(emulator::Order::kReverse, "reverse"),
                                      std::pair(emulator::Order::kShuffled, "shuffled")}) {
      // ThreadSanitizer is slow, and sees a race in any order.
      if (SCULL_GPU_TSAN && order != emulator::Order::kShuffled) continue;
      const emulator::ScopedOptions options({warp_size, order, emulator::CurrentOptions().seed});
      all.push_back({std::make_unique<GpuContext>(), name});
    }
  }
  return all;
}

}  // namespace

void ForEachVariant(const std::function<void(const Variant&)>& run) {
  static GuardedAllocator guarded;
  static const std::vector<Emulated> contexts = MakeContexts();
  for (const auto& [context, order] : contexts) {
    // One family gets aligned arguments and the other does not, so that a kernel's packed and plain
    // paths both run. Their bits may differ.
    Allocator& allocator = context->warp_size() == 32 ? context->allocator() : guarded;
    const std::string family = fmt::format("warps of {}", context->warp_size());
    run({*context, allocator, fmt::format("{}, {}", family, order), family});
  }
}
#else
void ForEachVariant(const std::function<void(const Variant&)>& run) {
  static const GpuContext& context = *new GpuContext;  // the runtime shuts down before statics do
  // Twice, because the bits must not depend on how the hardware schedules the threads.
  for (const char* round : {"first run", "second run"}) {
    run({context, context.allocator(), fmt::format("{}, {}", context.name(), round), "gpu"});
  }
}
#endif

}  // namespace scull::test
