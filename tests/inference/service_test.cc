// What a process that serves for months depends on.
#include <malloc.h>
#include <unistd.h>

#include <cfenv>
#include <fstream>
#include <thread>

#include "paddle/fluid/platform/interruption.h"
#include "tests/harness/device.h"
#include "tests/harness/sanitizers.h"
#include "tests/inference/tagger.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace scull::test {
namespace {

TEST(Service, GivesEightThreadsWithChangingShapesTheirOwnAnswers) {
  constexpr int kCallers = 8;
  const Model model = Load(Tagger(), {.threads = 3});
  std::vector<TensorMap> inputs(kCallers), wanted(kCallers);
  for (int64_t i = 0; i < kCallers; ++i) {
    inputs[i] = {{"words", Sentences(std::vector<int64_t>(1 + 4 * i, 1 + 3 * i), i)}};
    wanted[i] = Load(Tagger(), {.threads = 1}).Run(inputs[i]);
  }
  std::vector<std::jthread> callers(kCallers);
  for (int caller = 0; caller < kCallers; ++caller) {
    callers[caller] = std::jthread([&, caller] {
      for (int round = caller; round < caller + 3 * kCallers; ++round)
        ExpectSame(model.Run(inputs[round % kCallers]), wanted[round % kCallers], 0);
    });
  }
}

TEST(Service, StopsARunWhenAskedAndStaysUsable) {
  const Model model = Load(Tagger());
  const TensorMap inputs = {{"words", Sentences({5, 2})}};
  const TensorMap want = model.Run(inputs);
  int checks = 0;
  const auto check = [&] {
    if (++checks == 3) throw std::domain_error("stop");
  };
  const Interruption interruption(check);
  EXPECT_THROW(model.Run(inputs), std::domain_error);
  EXPECT_EQ(checks, 3);
  ExpectSame(model.Run(inputs), want, 0);
}

// Rounding, and on x86 also the treatment of denormals and the masks of exceptions.
unsigned FloatingPointModes() {
#if defined(__x86_64__)
  return _mm_getcsr() & ~_MM_EXCEPT_MASK;
#else
  return std::fegetround();
#endif
}

TEST(Service, LeavesFloatingPointModesAlone) {
  for (const int rounding : {FE_UPWARD, FE_TONEAREST}) {
    std::fesetround(rounding);
    const unsigned before = FloatingPointModes();
    Load(Tagger(), {.threads = 2}).Run({{"words", Sentences({40, 9})}});
    EXPECT_EQ(FloatingPointModes(), before);
  }
}

// Once a tenth of the turns have warmed the process up, the rest must add nothing to speak of.
void ExpectFlatMemory(int turns, const std::function<void(int)>& turn) {
  if (kSanitized) GTEST_SKIP() << "sanitizers hold freed memory back";
  const auto mapped_bytes = [] {
    int64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    return pages * getpagesize();
  };
  const auto heap_bytes = [] { return static_cast<int64_t>(mallinfo2().uordblks); };
  for (int i = 0; i < turns / 10; ++i) turn(i);
  const int64_t mapped = mapped_bytes();
  const int64_t heap = heap_bytes();
  for (int i = turns / 10; i < turns; ++i) turn(i);
  EXPECT_LT(mapped_bytes() - mapped, 1 << 20);
  EXPECT_LT(heap_bytes() - heap, 16 << 10);
}

TEST(Service, KeepsMemoryFlatOverRunsOfChangingShape) {
  const Model model = Load(Tagger(), {.threads = 2});
  Random random;
  ExpectFlatMemory(100000, [&](int turn) {
    std::vector<int64_t> lengths(1 + turn % 4);
    for (int64_t& length : lengths) length = turn < 4 ? 16 : random.Integer(0, 17);
    model.Run({{"words", Sentences(lengths)}});
  });
}

TEST(Service, KeepsMemoryFlatOverLoadsAndUnloads) {
  const ProgramEncoder tagger = Tagger();
  ExpectFlatMemory(1000, [&](int turn) {
    Load(tagger, {.threads = 2}).Run({{"words", Sentences({1 + turn % 50, 7})}});
  });
}

}  // namespace
}  // namespace scull::test
