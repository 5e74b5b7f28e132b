#include "paddle/fluid/inference/model.h"

#include <thread>

#include "paddle/fluid/platform/profiler.h"
#include "tests/harness/device.h"
#include "tests/inference/tagger.h"

namespace scull::test {
namespace {

TEST(Model, ComputesAKnownAnswerWithConstantAndFedWeights) {
  const Tensor x = TensorOf<float>({2, 1, 2}, {1, 2, 3, 4}).WithLod({{0, 0, 2}});
  const Tensor w = TensorOf<float>({2, 1, 2}, {5, 6, 7, 8});
  ProgramEncoder writer;
  writer.Input("x", x.dtype(), {-1, 1, 2}, 1);
  writer.Input("fed", w.dtype(), w.shape());
  writer.Parameter("constant", w);
  for (const std::string weight : {"fed", "constant"}) {
    writer.Op("mul", {{"X", {"x"}}, {"Y", {weight}}}, {{"Out", {"by_" + weight}}});
    writer.Output("by_" + weight);
  }
  const Tensor want = TensorOf<float>({2, 1, 2}, {19, 22, 43, 50}).WithLod(x.lod());
  ExpectSame(Load(writer).Run({{"x", x}, {"fed", w}}), {{"by_fed", want}, {"by_constant", want}},
             0);
}

TEST(Model, DescribesItself) {
  const Model model = Load(Tagger());
  ASSERT_EQ(model.inputs().size(), 1);
  EXPECT_EQ(model.inputs()[0].name, "words");
  EXPECT_EQ(model.inputs()[0].shape, (Shape{-1, 1}));
  EXPECT_EQ(model.inputs()[0].lod_levels, 1);
  ASSERT_EQ(model.outputs().size(), 2);
  EXPECT_EQ(model.outputs()[1].name, "tags");

  Profiler profiler;
  model.Run({{"words", Sentences({3})}}, &profiler);
  EXPECT_EQ(profiler.totals().front().name, "lookup_table (output embedded)");
  EXPECT_EQ(profiler.events().size(), 5);
}

TEST(Model, AgreesWithThePlainGraphOnOneCpuThread) {
  const Model plain = Load(Tagger(), {.threads = 1, .isa = Isa::kPortable, .optimize = false});
  for (const bool optimize : {false, true}) {
    const Model model = Load(Tagger(), {.device = kDevice, .threads = 3, .optimize = optimize});
    for (const std::vector<int64_t>& lengths : {std::vector<int64_t>{7, 0, 12, 1}, {0}, {}}) {
      const TensorMap inputs = {{"words", Sentences(lengths)}};
      ExpectSame(model.Run(inputs), plain.Run(inputs), 1e-5);
    }
  }
}

TEST(Model, GivesEachConcurrentCallerItsOwnAnswer) {
  const Model model = Load(Tagger(), {.device = kDevice, .threads = 2});
  std::vector<std::jthread> callers;
  for (int64_t caller = 1; caller <= 4; ++caller) {
    const TensorMap inputs = {{"words", Sentences({caller, 3 * caller}, caller)}};
    callers.emplace_back([&model, inputs, want = model.Run(inputs)] {
      for (int round = 0; round < (kDevice.is_gpu() ? 2 : 100); ++round)
        ExpectSame(model.Run(inputs), want, 0);
    });
  }
}

TEST(Model, ExplainsBadInputsAndStaysUsable) {
  const Model model = Load(Tagger());
  const Tensor words = Sentences({2, 3});
  const TensorMap want = model.Run({{"words", words}});
  const auto expect = [&](const TensorMap& inputs, const std::vector<std::string>& message) {
    ExpectError(message, [&] { model.Run(inputs); });
    ExpectSame(model.Run({{"words", words}}), want, 0);
  };
  expect({{"word", words}}, {"the input 'words' is missing", "got 'word'"});
  expect({{"words", words}, {"extra", words}}, {"no input 'extra'"});
  expect({{"words", Tensor()}}, {"'words' is an undefined tensor"});
  expect({{"words", words.WithLod({})}},
         {"gru", "offsets", "'words' is int64[5, 1], and the model declares"});
  expect({{"words", TensorOf<int64_t>({1, 2}, {1, 2}).WithLod({{0, 1}})}},
         {"lookup_table", "declares int64[-1, 1]"});
  expect({{"words", TensorOf<int64_t>({1, 1}, {kVocabulary + 7}).WithLod({{0, 1}})}},
         {"lookup_table", "57"});
  ExpectError({"unknown pass 'fuse'", "fuse_fc"},
              [] { Load(Tagger(), {.disabled_passes = {"fuse"}}); });
}

}  // namespace
}  // namespace scull::test
