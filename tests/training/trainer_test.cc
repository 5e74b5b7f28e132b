#include <gmock/gmock.h>

#include <cmath>

#include "paddle/fluid/framework/graph.h"
#include "paddle/fluid/inference/layers.h"
#include "paddle/fluid/platform/allocation_limit.h"
#include "paddle/fluid/platform/device_context_manager.h"
#include "paddle/fluid/platform/interruption.h"
#include "paddle/fluid/platform/profiler.h"
#include "paddle/fluid/training/parameter_set.h"
#include "tests/harness/device.h"
#include "tests/training/models.h"

namespace scull::test {
namespace {

using math::OptimizerRule;
using testing::ElementsAre;
using testing::FloatNear;
using testing::UnorderedElementsAre;

TrainerOptions Options(const math::OptimizerOptions& optimizer = {}) {
  return {.loss = "loss", .optimizer = optimizer, .learning_rate = 0.05, .device = kDevice};
}

std::vector<float> Elements(const Trainer& trainer, const std::string& name) {
  const Tensor tensor = trainer.GetParameter(name);
  return {tensor.data<float>(), tensor.data<float>() + tensor.numel()};
}

auto Near(float first, float second) {
  return ElementsAre(FloatNear(first, 1e-6f), FloatNear(second, 1e-6f));
}

// With w = (1, 2) its errors are 3 and 4, and those are the gradient too.
TensorMap UnitBatch() { return RegressionBatch({1, 0, 0, 1}, {-2, -2}); }

TEST(Trainer, MinimisesTheMeanAndLeavesItsGraphAlone) {
  const GraphBuilder graph = Regression();
  Trainer trainer(graph, Options());
  EXPECT_EQ(trainer.Step(UnitBatch()), 12.5);
  EXPECT_THAT(Elements(trainer, "w"), Near(0.85f, 1.8f));
  trainer.set_learning_rate(1);
  trainer.Step(UnitBatch());
  EXPECT_THAT(Elements(trainer, "w"), Near(-2, -2));
  EXPECT_EQ(trainer.steps(), 2);
  EXPECT_EQ(graph.GetParameter("w").data<float>()[0], 1);
  EXPECT_NEAR(trainer.Snapshot().GetParameter("w").data<float>()[0], -2, 1e-6);
}

TEST(Trainer, ClipsByTheGlobalNorm) {
  TrainerOptions options = Options();
  options.clip_global_norm = 1;
  Trainer trainer(Regression(), options);
  trainer.Step(UnitBatch());
  EXPECT_THAT(Elements(trainer, "w"), Near(0.97f, 1.96f));
}

TEST(Trainer, TrainsAWeightThatInferenceWouldTranspose) {
  GraphBuilder graph;
  const Var x = graph.AddInput("x", DataType::kFloat32, {-1, 2});
  const Var w = graph.AddParameter("w", TensorOf<float>({1, 2}, {1, 2}));
  graph.SetOutputs(
      {{"y", graph.AddOp("matmul_v2", {{"X", {x}}, {"Y", {w}}}, {{"trans_y", true}})}});
  Trainer trainer(graph, {.learning_rate = 1, .device = kDevice});
  const TensorMap batch = {{"x", TensorOf<float>({1, 2}, {3, 4})}};
  EXPECT_EQ(trainer.Step(batch), 11);
  EXPECT_EQ(trainer.Step(batch), -14);
}

TEST(Trainer, GivesTheSameWithAndWithoutPasses) {
  for (const math::OptimizerOptions& optimizer :
       {math::OptimizerOptions{.rule = OptimizerRule::kMomentum, .mu = 0.9},
        {.rule = OptimizerRule::kAdam, .lazy_mode = true},
        {.rule = OptimizerRule::kFtrl}}) {
    TrainerOptions options = Options(optimizer);
    Trainer fused(TrainableTagger(), options);
    options.optimize = false;
    Trainer plain(TrainableTagger(), options);
    for (const TensorMap& batch : TaggerBatches(3))
      EXPECT_NEAR(fused.Step(batch), plain.Step(batch), 1e-4);
    ExpectSame(fused.Parameters(), plain.Parameters(), 1e-4f);
  }
}

TEST(Trainer, StepsOnSeveralBatchesAsOnTheirConcatenation) {
  std::vector<TensorMap> batches = TaggerBatches(3);
  batches.push_back(TaggerBatch({}, 1));
  for (const TaggerOptions model : {TaggerOptions{}, {.sparse = true, .mean = true}}) {
    TrainerOptions options = Options({.rule = OptimizerRule::kMomentum, .mu = 0.9});
    options.optimize = model.sparse;
    Trainer apart(TrainableTagger(model), options);
    Trainer joined(TrainableTagger(model), options);
    for (int step = 0; step < 2; ++step)
      EXPECT_NEAR(apart.Step(batches), joined.Step(Concatenated(batches)), 1e-5);
    ExpectSame(apart.Parameters(), joined.Parameters(), 1e-6f);
  }
}

TEST(Trainer, DoesNoWorkForFrozenParameters) {
  GraphBuilder graph = TrainableTagger();
  graph.Freeze("table.w");
  TrainerOptions options = Options({.rule = OptimizerRule::kLamb});
  options.frozen = {"forward.*", "backward.*"};
  Trainer trainer(graph, options);
  EXPECT_THAT(trainer.trained(), UnorderedElementsAre("head.w", "head.b", "crf.w"));
  Profiler profiler;
  trainer.Step(TaggerBatch({3, 2}, 1), &profiler);
  std::vector<std::string> gradients;
  for (const Profiler::Total& total : profiler.totals()) {
    if (total.type.ends_with("_grad")) gradients.push_back(total.type);
  }
  EXPECT_THAT(gradients, ElementsAre("mean_grad", "linear_chain_crf_grad", "fc_grad"));
  ExpectSame({{"w", trainer.GetParameter("table.w")}}, {{"w", graph.GetParameter("table.w")}}, 0);
}

TEST(Trainer, UpdatesRunningStatisticsUnlessTheyAreFrozenOrSwitchedOff) {
  const TensorMap batch = {{"x", TensorOf<float>({2, 3}, {1, 2, 3, 3, 6, 9})},
                           {"labels", TensorOf<int64_t>({2, 1}, {0, 1})}};
  const auto mean_after_step = [&](const TrainerOptions& options) {
    Trainer trainer(Classifier(), options);
    trainer.Step(batch);
    EXPECT_EQ(trainer.trained().size(), 4) << "the statistics are never among them";
    return Elements(trainer, "norm.mean")[2];
  };
  TrainerOptions options = Options({.rule = OptimizerRule::kFtrl});
  EXPECT_NEAR(mean_after_step(options), 0.6, 1e-6);
  options.frozen = {"norm.variance"};
  EXPECT_EQ(mean_after_step(options), 0);
  options.frozen = {};
  options.train_batch_norm = false;
  EXPECT_EQ(mean_after_step(options), 0);
}

TEST(Trainer, ChainsTheUpdatesOfSharedStatistics) {
  GraphBuilder graph;
  const Var x = graph.AddInput("x", DataType::kFloat32, {-1, 1});
  const Var first = layers::BatchNorm(graph, x, "norm", /*momentum=*/0.5);
  const Var second = layers::BatchNorm(graph, layers::Add(graph, x, x), "norm", /*momentum=*/0.5);
  graph.SetOutputs({{"loss", layers::Add(graph, first, second)}});
  Trainer trainer(graph, Options());
  trainer.Step({{"x", TensorOf<float>({2, 1}, {3, 5})}});
  EXPECT_THAT(Elements(trainer, "norm.mean"), ElementsAre(0.5 * (0.5 * 4) + 0.5 * 8));
}

TEST(Trainer, DrawsDropoutAnewForEachStepAndSeed) {
  const TensorMap batch = ClassifierBatch(16, 1);
  const auto losses = [&](uint64_t seed, bool drop) {
    Trainer trainer(Classifier(), {.loss = "loss",
                                   .learning_rate = 0,
                                   .train_dropout = drop,
                                   .seed = seed,
                                   .device = kDevice});
    return std::vector{trainer.Step(batch), trainer.Step(batch)};
  };
  const std::vector<double> first = losses(1, true);
  EXPECT_NE(first[0], first[1]);
  EXPECT_EQ(losses(1, true), first);
  EXPECT_NE(losses(2, true), first);
  const std::vector<double> kept = losses(1, false);
  EXPECT_EQ(kept[0], kept[1]);
}

TEST(Trainer, IsAsItWasAfterAFailedStep) {
  const TrainerOptions options = Options({.rule = OptimizerRule::kAdam});
  Trainer troubled(Classifier(), options);
  Trainer calm(Classifier(), options);
  const TensorMap good = ClassifierBatch(8, 1);
  troubled.Step(good);
  calm.Step(good);

  TensorMap nan = ClassifierBatch(8, 2);
  nan["x"].data<float>()[5] = NAN;
  TensorMap bad_label = ClassifierBatch(8, 2);
  bad_label["labels"].data<int64_t>()[3] = 99;
  TensorMap narrow = good;
  narrow["x"] = good.at("x").Columns(0, 2);
  ExpectError({"step 2: the loss is not finite"}, [&] { troubled.Step(nan); });
  ExpectError({"step 2, batch 1: the loss"}, [&] { troubled.Step(std::vector{good, nan}); });
  ExpectError({"step 2", "99"}, [&] { troubled.Step(bad_label); });
  ExpectError({"the model declares float32[-1, 3]"}, [&] { troubled.Step(narrow); });
  ExpectError({"'labels' is missing"}, [&] { troubled.Step({{"x", good.at("x")}}); });
  ExpectError({"no elements"}, [&] { troubled.Step(std::span<const TensorMap>()); });
  ExpectError({"learning_rate"}, [&] { troubled.set_learning_rate(NAN); });

  EXPECT_EQ(troubled.Step(good), calm.Step(good));
  ExpectSame(troubled.Parameters(), calm.Parameters(), 0);
}

TEST(Trainer, IsAsItWasWhereverAStepIsInterrupted) {
  struct Stop {};
  const TrainerOptions options = Options({.rule = OptimizerRule::kAdam});
  for (const size_t count : {1, 2}) {
    const std::vector<TensorMap> batches(count, ClassifierBatch(8, 1));
    Trainer stopped(Classifier(), options);
    Trainer calm(Classifier(), options);
    stopped.Step(batches);
    calm.Step(batches);
    // Each try gets one operator further, until one is whole.
    int stops = 0;
    while (stopped.steps() == 1) {
      int left = stops;
      const auto check = [&] {
        if (left-- == 0) throw Stop();
      };
      const Interruption interruption(check);
      try {
        stopped.Step(batches);
      } catch (const Stop&) {
        ++stops;
        ExpectSame(stopped.Parameters(), calm.Parameters(), 0);
      }
    }
    EXPECT_GE(stops, 8 * count);
    calm.Step(batches);
    EXPECT_EQ(stopped.Step(batches), calm.Step(batches));  // so Adam's moments are the same too
    ExpectSame(stopped.Parameters(), calm.Parameters(), 0);
  }
}

TEST(Trainer, UpdatesWithNoMemoryToSpare) {
  DeviceContextManager devices;
  const DeviceContext& context = devices.Get(kDevice);
  const auto on_device = [&](const Tensor& host) { return host.CopyTo(context, kDevice); };
  const training::StepGraph step = {.parameters = {{"dense", TensorOf<float>({2}, {3, 4})},
                                                   {"table", TensorOf<float>({2, 1}, {0, 2})}},
                                    .sparse = {false, true}};
  training::ParameterSet weights(context, step, {.rule = OptimizerRule::kLamb, .weight_decay = 0});
  const Tensor dense = on_device(TensorOf<float>({2}, {1, 0}));
  const SelectedRows sparse = {2, on_device(TensorOf<int64_t>({1}, {1})),
                               on_device(TensorOf<float>({1, 1}, {-1}))};
  const training::Entry gradients[] = {{.dense = &dense}, {.sparse = &sparse}};
  {
    const AllocationLimit nothing(0);
    weights.Update({.learning_rate = 0.5}, {.weight = 1, .gradients = gradients});
  }
  // Each moves by half of its norm.
  const auto on_host = [&](int i) {
    return weights.parameters()[i].tensor.CopyTo(context, Place::Cpu());
  };
  ExpectSame(
      {{"dense", on_host(0)}, {"table", on_host(1)}},
      {{"dense", TensorOf<float>({2}, {0.5, 4})}, {"table", TensorOf<float>({2, 1}, {0, 3})}},
      1e-6f);
}

TEST(Trainer, NamesAGradientThatIsNotFinite) {
  Trainer trainer(Regression(), Options());
  // The loss is 1e36, and the gradient 2e48.
  const TensorMap batch = RegressionBatch({2e30f, -1e30f}, {1e18f});
  ExpectError({"step 1: the gradient of 'w' is not finite"}, [&] { trainer.Step(batch); });
  EXPECT_THAT(Elements(trainer, "w"), ElementsAre(1, 2));
}

TEST(Trainer, RefusesWhatItCannotTrain) {
  const auto refuses = [](const std::string& words, const TrainerOptions& options) {
    ExpectError({words}, [&] { Trainer(TrainableTagger(), options); });
  };
  refuses("must be named, since the model's outputs are 'loss', 'tags'", {});
  refuses("no output or variable 'cost'", {.loss = "cost"});
  refuses("must be of floats", {.loss = "tags"});
  refuses("nothing to train", {.loss = "loss", .frozen = {"*"}});
  refuses("tabel*", {.loss = "loss", .frozen = {"tabel*"}});
  refuses("mu must be given", {.loss = "loss", .optimizer = {.rule = OptimizerRule::kMomentum}});
  refuses("positive", {.loss = "loss", .clip_global_norm = 0});

  Graph quantised = Regression().PrunedGraph();
  quantised.main.nodes.front().type = "scull_dequantize";
  ExpectError({"quantised"}, [&] { Trainer(GraphBuilder(quantised), Options()); });
}

TEST(Trainer, SavesAModelForInferenceWithoutTheLoss) {
  const TemporaryFolder folder;
  Classifier().Save(folder / "first");
  Trainer trainer(folder / "first", Options({.rule = OptimizerRule::kAdam}));
  for (int step = 0; step < 40; ++step) {
    trainer.set_learning_rate(0.1 * (40 - step) / 40);  // or dropout's noise would never settle
    trainer.Step(ClassifierBatch(128, step + 2));
  }
  trainer.Save(folder / "trained", {"scores"});

  const TensorMap batch = ClassifierBatch(40, 1);
  const TensorMap inputs = {{"x", batch.at("x")}};
  const Model saved(folder / "trained");
  const TensorMap outputs = saved.Run(inputs);
  ExpectSame(saved.Run(inputs), outputs, 0);  // nothing is dropped
  ExpectSame(trainer.Compile({"scores"}).Run(inputs), outputs, 0);
  const Matrix<const float> scores = outputs.at("scores").matrix<float>();
  int right = 0;
  for (int64_t row = 0; row < scores.rows; ++row)
    right += (scores[row][1] > scores[row][0]) == (batch.at("labels").data<int64_t>()[row] == 1);
  EXPECT_GE(right, 35);
}

}  // namespace
}  // namespace scull::test
