#include <cstring>

#include "paddle/fluid/platform/arena_allocator.h"
#include "paddle/fluid/platform/caching_allocator.h"
#include "tests/harness/device.h"

namespace scull::test {
namespace {

// The heap, with a count of requests and a limit on each.
class CountingAllocator final : public Allocator {
 public:
  CountingAllocator() : Allocator(Place::Cpu()) {}

  Allocation Allocate(size_t bytes) override {
    ++requests;
    return AlignedAllocator().Allocate(bytes <= limit ? bytes : SIZE_MAX);
  }

  int requests = 0;
  size_t limit = SIZE_MAX;

 private:
  void Release(MemoryBlock* /*block*/) noexcept override {}
};

TEST(AlignedAllocator, AlignsAndShares) {
  for (const size_t bytes : {0, 1, 100, 1 << 20}) {
    const Allocation memory = AlignedAllocator().Allocate(bytes);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(memory.data()) % Allocator::kAlignment, 0);
    EXPECT_EQ(memory.bytes(), bytes);
    EXPECT_FALSE(Allocation(memory).unique());
    EXPECT_TRUE(memory.unique());
  }
  ExpectError({"out of memory"}, [] { AlignedAllocator().Allocate(SIZE_MAX); });
}

TEST(ArenaAllocator, ReusesWhatHasDied) {
  ArenaAllocator arena(AlignedAllocator());
  Allocation previous;
  for (int step = 0; step < 20; ++step) previous = arena.Allocate(100000);
  previous = {};
  arena.Grow();
  EXPECT_GE(arena.capacity(), 200000);
  EXPECT_LT(arena.capacity(), 201000);
}

TEST(ArenaAllocator, GrowsInPlaceOnTheHostAndForgetsAFailedRun) {
  constexpr size_t kLarge = 5 << 20;
  ArenaAllocator arena(AlignedAllocator());
  const std::byte* const start = arena.Allocate(1000).data();
  arena.Grow();
  const size_t settled = arena.capacity();
  for (int run = 0; run < 2; ++run) {
    {
      const Allocation large = arena.Allocate(kLarge);
      EXPECT_EQ(large.data(), start);
      std::memset(large.data(), 1, kLarge);
    }
    arena.ForgetOverflow();
    EXPECT_EQ(arena.capacity(), settled);
  }
}

TEST(ArenaAllocator, KeepsLiveBlocksApartAndAllocatesNothingTheSecondTime) {
  CountingAllocator upstream;
  ArenaAllocator arena(upstream);
  for (int run = 0; run < 2; ++run) {
    Random random;
    upstream.requests = 0;
    std::vector<Allocation> live(9);
    for (int step = 0; step < 2000; ++step) {
      const auto slot = static_cast<int>(random.Integer(0, 9));
      Allocation& block = live[slot];
      ASSERT_EQ(std::count(block.data(), block.data() + block.bytes(), std::byte(slot)),
                block.bytes());
      block = arena.Allocate(random.Integer(0, 3000));
      std::memset(block.data(), slot, block.bytes());
    }
    EXPECT_EQ(upstream.requests == 0, run == 1);
    live.clear();
    arena.Grow();
  }
}

TEST(ArenaAllocator, StaysUsableWhenMemoryRunsOut) {
  CountingAllocator upstream;
  upstream.limit = 1500;
  ArenaAllocator arena(upstream);
  ExpectError({"out of memory"}, [&] { arena.Allocate(2000); });
  { const Allocation both[] = {arena.Allocate(1000), arena.Allocate(1000)}; }
  arena.Grow();
  EXPECT_EQ(arena.capacity(), 0);
  EXPECT_EQ(arena.Allocate(1000).bytes(), 1000);
}

TEST(CachingAllocator, ReusesBlocksAndBoundsItsSpares) {
  CountingAllocator upstream;
  const auto cache = CachingAllocator::Create(upstream);
  const std::byte* first = cache->Allocate(1000).data();
  EXPECT_EQ(cache->Allocate(990).data(), first);
  EXPECT_EQ(upstream.requests, 1);

  size_t largest = 0;
  for (size_t bytes = 1000; bytes < 1000000; bytes += bytes / 7)
    largest = cache->Allocate(bytes).bytes();
  EXPECT_LE(cache->spare_bytes(), 3 * largest);

  ExpectError({"out of memory"}, [&] { cache->Allocate(SIZE_MAX); });
  EXPECT_EQ(cache->spare_bytes(), 0);
}

TEST(CachingAllocator, LivesAsLongAsItsAllocations) {
  auto cache = CachingAllocator::Create(AlignedAllocator());
  const std::weak_ptr<CachingAllocator> watcher = cache;
  Allocation memory = cache->Allocate(8);
  cache.reset();
  EXPECT_FALSE(watcher.expired());
  memory = {};
  EXPECT_TRUE(watcher.expired());
}

}  // namespace
}  // namespace scull::test
