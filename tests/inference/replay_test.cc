#include <thread>

#include "paddle/fluid/platform/profiler.h"
#include "tests/harness/device.h"
#include "tests/inference/sketch.h"

namespace scull::test {
namespace {

using Ints = std::vector<int64_t>;

// A model that replays, and one that does not. They must give the same bits.
struct Twins {
  explicit Twins(const ProgramEncoder& writer, Precision precision = Precision::kFp32)
      : model(Load(writer, {.device = kDevice, .precision = precision})),
        plain(Load(writer, {.device = kDevice, .precision = precision, .replay = false})) {}

  // Returns whether it was a replay.
  bool Run(const TensorMap& inputs) const {
    const int64_t before = model.replays();
    ExpectSame(model.Run(inputs), plain.Run(inputs), 0);
    return model.replays() > before;
  }
  bool Tag(const Ints& lengths) { return Run({{"words", Sentences(lengths, ++seed)}}); }
  // A first run may leave an arena too small, which costs one more.
  void Settle(const Ints& lengths) {
    for (int run = 0; run < 3; ++run) Tag(lengths);
  }

  Model model;
  Model plain;
  uint64_t seed = 0;
};

TEST(Replay, StartsWhenShapesRepeatAndFollowsNewData) {
  for (const Precision precision : {Precision::kFp32, Precision::kFp16}) {
    Twins twins(Tagger(), precision);
    EXPECT_FALSE(twins.Tag({3, 2}));
    EXPECT_FALSE(twins.Tag({3, 2}));
    twins.Tag({3, 2});
    EXPECT_TRUE(twins.Tag({3, 2}));
    EXPECT_EQ(twins.plain.replays(), 0);
  }
}

TEST(Replay, TellsOffsetsApartAndEndsWhenAnArenaMoves) {
  Twins twins(Tagger());
  twins.Settle({3, 1});
  EXPECT_FALSE(twins.Tag({1, 3}));
  twins.Settle({1, 3});
  EXPECT_TRUE(twins.Tag({3, 1}));
  EXPECT_TRUE(twins.Tag({1, 3}));
  EXPECT_FALSE(twins.Tag({9, 8}));
  EXPECT_FALSE(twins.Tag({3, 1}));
  EXPECT_TRUE(twins.Tag({3, 1}));
}

TEST(Replay, ReportsAFaultAsAnOrdinaryRunDoes) {
  Twins twins(Tagger());
  const Tensor bad = TensorOf<int64_t>({2, 1}, {1, kVocabulary}).WithLod({{0, 2}});
  for (int run = 0; run < 5; ++run) {
    ExpectError({"lookup_table (output embedded)", "50"}, [&] {
      twins.model.Run({{"words", bad}});
    });
    twins.Tag({2});
  }
  EXPECT_TRUE(twins.Tag({2}));
}

TEST(Replay, RestsWhileAProfilerListens) {
  Twins twins(Tagger());
  twins.Settle({2});
  const int64_t before = twins.model.replays();
  Profiler profiler;
  twins.model.Run({{"words", Sentences({2})}}, &profiler);
  EXPECT_EQ(twins.model.replays(), before);
  EXPECT_FALSE(profiler.events().empty());
  EXPECT_TRUE(twins.Tag({2}));
}

// Its outputs are a view of an intermediate value, an input, a shape on the host, and the upload of
// that shape.
ProgramEncoder Views(Sketch& net) {
  const auto x = net.Input({4, 6});
  const auto flat = net.Unary("reshape2", net.Unary("relu", x), {{"shape", Ints{-1}}});
  const auto shape = net.Op("shape", {{"Input", {x}}}, {{"dtype", int64_t{3}}});
  return net.Fetching({flat, x, shape, net.Unary("abs", shape)});
}

TEST(Replay, KeepsEveryKindOfOutputAndABoundedNumberOfForms) {
  Sketch net;
  const Twins twins(Views(net));
  const auto run = [&](int64_t rows) { return twins.Run({{"v0", net.Values({rows, 6})}}); };
  for (int64_t rows = 20; rows >= 0; --rows) {
    for (int repeat = 0; repeat < 3; ++repeat) run(rows);
    EXPECT_TRUE(run(rows)) << rows;
  }
  EXPECT_TRUE(run(15));
  EXPECT_FALSE(run(20));
}

TEST(Replay, ServesThreadsThatAllocateMeanwhile) {
  Sketch net;
  const Twins twins(Views(net));
  std::vector<std::thread> threads;
  threads.reserve(3);
  for (int64_t thread = 0; thread < 3; ++thread) {
    threads.emplace_back([&, thread] {
      Random random(thread);
      for (int64_t run = 0; run < 60; ++run) {
        twins.Run({{"v0", RandomTensor(random, {1 + 40 * (run / 20), 6})}});
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_GT(twins.model.replays(), 0);
}

TEST(Replay, LeavesAShapeThatComesFromData) {
  Sketch net;
  const auto x = net.Input({4, 6});
  const auto shape = net.Input(TensorOf<int64_t>({2}, {1, -1}));
  const Twins twins(net.Fetching({net.Op("reshape2", {{"X", {x}}, {"Shape", {shape}}})}));
  for (const int64_t rows : {1, 2, 3, 4, 6}) {
    EXPECT_FALSE(twins.Run({{x, net.Values({4, 6})}, {shape, TensorOf<int64_t>({2}, {rows, -1})}}));
  }
}

TEST(Replay, LeavesRandomDraws) {
  Sketch net;
  const auto cost = net.Op("nce",
                           {{"Input", {net.Input({2, 4})}},
                            {"Label", {net.Input(TensorOf<int64_t>({2, 1}, {3, 7}))}},
                            {"Weight", {net.Parameter({30, 4})}}},
                           {{"num_total_classes", int64_t{30}}}, "Cost");
  const Twins twins(net.Fetching({cost}));
  for (int run = 0; run < 5; ++run) EXPECT_FALSE(twins.Run(net.inputs()));
}

}  // namespace
}  // namespace scull::test
