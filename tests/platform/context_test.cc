#include <atomic>

#include "paddle/fluid/platform/device_context_manager.h"
#include "paddle/fluid/platform/profiler.h"
#include "tests/harness/device.h"

namespace scull::test {
namespace {

TEST(Enforce, ThrowsWithItsCodeAndBuildsTheMessageOnlyThen) {
  int built = 0;
  SCULL_ENFORCE(built == 0, "{}", ++built);
  EXPECT_EQ(built, 0);
  try {
    SCULL_ENFORCE(built == 1, "expected {}, got {}", 1, built);
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::kInvalidArgument);
    EXPECT_STREQ(error.what(), "expected 1, got 0");
  }
}

TEST(Place, ParsesWhatItPrints) {
  for (const Place place : {Place::Cpu(), Place::Gpu(), Place::Gpu(12)})
    EXPECT_EQ(Place::Parse(ToString(place)), place);
  EXPECT_EQ(Place::Parse("gpu"), Place::Gpu(0));
  for (const char* text : {"", "tpu", "gpu:", "gpu:-1", "gpu:1x", "gpu:99999999999", "cpu:0"}) {
    ExpectError({"unknown device"}, [&] { Place::Parse(text); });
  }
}

TEST(DeviceContextManager, MakesEachContextOnce) {
  DeviceContextManager manager({.threads = 3, .isa = Isa::kPortable});
  EXPECT_EQ(&manager.Get(Place::Cpu()), &manager.cpu());
  EXPECT_EQ(manager.cpu().threads(), 3);
  EXPECT_EQ(manager.cpu().isa(), Isa::kPortable);
  ExpectError({"gpu:999"}, [&] { manager.Get(Place::Gpu(999)); });
}

TEST(CpuContext, RefusesAnotherMachinesInstructionSet) {
  const Isa foreign = SupportedIsas().back() < Isa::kNeon ? Isa::kNeon : Isa::kAvx2;
  ExpectError({"this CPU cannot run"}, [&] { CpuContext context(CpuOptions{.isa = foreign}); });
}

TEST(CpuContext, CutsUpOnlyWorkThatPays) {
  const CpuContext context(3);
  for (const int64_t item_cost : {1, 1000}) {
    std::atomic<int> ranges = 0;
    std::vector<int> visits(1001);
    context.ParallelFor(1001, item_cost, [&](int64_t begin, int64_t end) {
      ++ranges;
      for (int64_t i = begin; i < end; ++i) ++visits[i];
    });
    EXPECT_EQ(visits, std::vector<int>(1001, 1));
    EXPECT_EQ(ranges > 1, item_cost > 1);
  }
}

TEST(Scratch, ReusesItsMemoryAndKeepsNestedUsersApart) {
  const CpuContext context(1);
  const auto take = [&] {
    Scratch outer(context);
    auto* first = outer.Take<float>(100);
    EXPECT_NE(Scratch(context).Take<float>(100), first);
    return first;
  };
  take();
  EXPECT_EQ(take(), take());
  ExpectError({"out of memory"}, [&] { Scratch(context).Take<double>(INT64_MAX); });
}

TEST(Profiler, SumsByNameAndBoundsItsEvents) {
  Profiler profiler(/*max_events=*/2);
  for (const char* name : {"b", "a", "b"})
    profiler.Record(name, Profiler::Clock::now() - std::chrono::seconds(1));
  const auto totals = profiler.totals();
  ASSERT_EQ(totals.size(), 2);
  EXPECT_EQ(totals[0].name, "b");
  EXPECT_EQ(totals[0].calls, 2);
  EXPECT_GE(totals[0].seconds, 2);
  ASSERT_EQ(profiler.events().size(), 2);
  EXPECT_EQ(profiler.events()[1].total, 1);
}

}  // namespace
}  // namespace scull::test
