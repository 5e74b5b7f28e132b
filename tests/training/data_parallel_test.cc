// Runs alone, and as each rank of a job.
#include <cmath>
#include <filesystem>

#include "paddle/fluid/platform/collective/group.h"
#include "paddle/fluid/platform/interruption.h"
#include "tests/harness/device.h"
#include "tests/training/models.h"

namespace scull::test {
namespace {

class DataParallelTest : public testing::Test {
 protected:
  // This rank's share.
  std::vector<TensorMap> Own(std::span<const TensorMap> batches) const {
    std::vector<TensorMap> own;
    for (size_t i = world_.rank(); i < batches.size(); i += world_.size())
      own.push_back(batches[i]);
    return own;
  }

  void ExpectRanksEqual(const Trainer& trainer) const {
    TensorMap first = trainer.Parameters();
    for (auto& [name, tensor] : first)
      world_.Broadcast(collective::kHost, tensor.data<float>(), tensor.numel(), /*root=*/0);
    ExpectSame(trainer.Parameters(), first, 0);
  }

  TrainerOptions Alone() const {
    TrainerOptions options = options_;
    options.group = nullptr;
    return options;
  }

  collective::Group& world_ = collective::World();
  const bool is_last_ = world_.rank() == world_.size() - 1;
  TrainerOptions options_ = {.loss = "loss",
                             .optimizer = {.rule = math::OptimizerRule::kMomentum, .mu = 0.9},
                             .learning_rate = 0.05,
                             .clip_global_norm = 2,
                             .device = kDevice,
                             .threads = 1,
                             .group = &world_};
};

TEST_F(DataParallelTest, ReachesTheWeightsOfOneProcessOnTheCombinedBatches) {
  const std::vector<TensorMap> batches = TaggerBatches(10);
  options_.frozen = {"head.b", "forward.*"};
  for (const bool sparse : {false, true}) {
    options_.optimize = sparse;  // which would make any table's gradient sparse
    const auto own_seed = static_cast<uint64_t>(world_.rank());
    Trainer ranks(TrainableTagger({.sparse = sparse, .mean = sparse, .seed = own_seed}), options_);
    Trainer alone(TrainableTagger({.sparse = sparse}), Alone());
    // Some ranks have two batches in the second step, and none in the third.
    const std::span all(batches);
    for (const auto step : {all.subspan(0, 4), all.subspan(4, 5), all.subspan(9, 1)})
      EXPECT_NEAR(ranks.Step(Own(step)), alone.Step(Concatenated(step)), 1e-5);
    ExpectSame(ranks.Parameters(), alone.Parameters(), 1e-6f);
    ExpectRanksEqual(ranks);
  }
}

TEST_F(DataParallelTest, DropsAndNormalisesEachBatchAsOneProcessWould) {
  const std::vector<TensorMap> batches(4, ClassifierBatch(9, 1));
  Trainer alone(Classifier(), Alone());
  Trainer one_mask(Classifier(), Alone());
  options_.seed = world_.rank();
  Trainer ranks(Classifier(), options_);
  const double loss = ranks.Step(Own(batches));
  EXPECT_NEAR(loss, alone.Step(batches), 1e-6);
  EXPECT_GT(std::abs(loss - one_mask.Step(batches[0])), 1e-4);
  ExpectSame(ranks.Parameters(), alone.Parameters(), 1e-6f);
  ExpectRanksEqual(ranks);
}

TEST_F(DataParallelTest, AllStopWhenOneCannotGoOn) {
  Trainer trainer(Regression(), options_);
  const TensorMap good = RegressionBatch({1, 0}, {0});
  const TensorMap nan = RegressionBatch({NAN, 0}, {0});
  ExpectError({"step 1", "not finite"}, [&] { trainer.Step(is_last_ ? nan : good); });
  ExpectError({"step 1", "is missing"}, [&] { trainer.Step(is_last_ ? TensorMap() : good); });
  ExpectError({"no elements"}, [&] { trainer.Step(std::span<const TensorMap>()); });
  EXPECT_EQ(trainer.Step(good), 1);

  if (is_last_) options_.loss = "cost";
  ExpectError({"'cost'"}, [&] { Trainer(Regression(), options_); });
  if (world_.size() == 1) return;
  ExpectError({"differ from those of rank 0"},
              [&] { Trainer(is_last_ ? Classifier() : Regression(), options_); });
}

TEST_F(DataParallelTest, AllStopWhenOneIsInterrupted) {
  struct Stop {};
  Trainer trainer(Regression(), options_);
  const TensorMap batch = RegressionBatch({1, 0}, {0});
  if (is_last_) {
    const auto check = [] { throw Stop(); };
    const Interruption interruption(check);
    EXPECT_THROW(trainer.Step(batch), Stop);
  } else {
    ExpectError({"stopped by its caller"}, [&] { trainer.Step(batch); });
  }
  EXPECT_EQ(trainer.Step(batch), 1);
  EXPECT_EQ(trainer.steps(), 1);
}

TEST_F(DataParallelTest, OnlyRankZeroNeedsTheCheckpoint) {
  const TemporaryFolder own_folder;
  const TensorMap batch = ClassifierBatch(5, world_.rank() + 1);
  Trainer unstopped(Classifier(), options_);
  Trainer resumed(Classifier(), options_);
  ExpectError({"cannot read"}, [&] { resumed.LoadCheckpoint(own_folder / "state"); });
  unstopped.Step(batch);
  unstopped.SaveCheckpoint(own_folder / "state", {.epoch = 3});
  EXPECT_EQ(std::filesystem::is_empty(own_folder.path()), world_.rank() > 0);
  EXPECT_EQ(resumed.LoadCheckpoint(own_folder / "state").epoch, 3);
  EXPECT_EQ(resumed.Step(batch), unstopped.Step(batch));
  ExpectSame(resumed.Parameters(), unstopped.Parameters(), 0);
}

}  // namespace
}  // namespace scull::test
