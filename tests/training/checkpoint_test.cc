#include "tests/harness/device.h"
#include "tests/training/models.h"

namespace scull::test {
namespace {

using math::OptimizerRule;

// Written from docs/training.md, with none of the library's code.
class Bytes {
 public:
  template <typename T>
  Bytes& operator<<(T number) {
    bytes_.append(reinterpret_cast<const char*>(&number), sizeof number);
    return *this;
  }
  Bytes& operator<<(const char* text) {
    *this << static_cast<uint32_t>(std::string_view(text).size());
    bytes_ += text;
    return *this;
  }

  std::string WithChecksum() const {
    uint64_t hash = 14695981039346656037u;
    for (const unsigned char byte : bytes_) hash = (hash ^ byte) * 1099511628211u;
    return (Bytes(*this) << hash).bytes_;
  }

 private:
  std::string bytes_ = "SCULLCKP";
};

// Of Regression, with w = (3, 4) and a velocity of (10, 20).
std::string RegressionCheckpoint(uint32_t version = 1, int64_t rows = 2) {
  Bytes bytes;
  bytes << version << int64_t{7} << 0.25 << uint64_t{99} << int64_t{2} << int64_t{5}
        << "momentum mu=0.5 use_nesterov=false" << uint64_t{0} << 2u;
  bytes << "w" << 4u << 2u << rows << int64_t{1} << 3.0f << 4.0f;
  bytes << "w@velocity" << 4u << 2u << rows << int64_t{1} << 10.0f << 20.0f;
  return bytes.WithChecksum();
}

class CheckpointTest : public testing::Test {
 protected:
  void ExpectRefused(Trainer& trainer, const std::vector<std::string>& words) const {
    const TensorMap before = trainer.Parameters();
    ExpectError(words, [&] { trainer.LoadCheckpoint(path_); });
    ExpectSame(trainer.Parameters(), before, 0);
    EXPECT_EQ(trainer.steps(), 0);
  }

  const TemporaryFolder folder_;
  const std::string path_ = folder_ / "state";
  TrainerOptions options_ = {.loss = "loss",
                             .optimizer = {.rule = OptimizerRule::kMomentum, .mu = 0.5},
                             .device = kDevice};
};

TEST_F(CheckpointTest, ReadsAndWritesVersionOne) {
  WriteFile(path_, RegressionCheckpoint());
  Trainer trainer(Regression(), options_);
  const DataPosition position = trainer.LoadCheckpoint(path_);
  EXPECT_EQ(position, (DataPosition{.epoch = 2, .batch = 5}));
  EXPECT_EQ(trainer.steps(), 7);
  trainer.SaveCheckpoint(folder_ / "again", position);
  EXPECT_EQ(ReadFile(folder_ / "again"), RegressionCheckpoint());

  EXPECT_EQ(trainer.Step(RegressionBatch({1, 1}, {7})), 0);  // so only the velocity moves w
  ExpectSame(trainer.Parameters(), {{"w", TensorOf<float>({2, 1}, {1.75f, 1.5f})}}, 0);
}

TEST_F(CheckpointTest, ResumesWithTheSameBits) {
  const auto check = [&](const GraphBuilder& graph, const TensorMap& batch) {
    options_.seed = 5;
    Trainer unstopped(graph, options_);
    unstopped.Step(batch);
    unstopped.set_learning_rate(0.03);
    unstopped.SaveCheckpoint(path_);
    options_.seed = 6;
    Trainer resumed(graph, options_);
    resumed.LoadCheckpoint(path_);
    for (int step = 0; step < 2; ++step) EXPECT_EQ(resumed.Step(batch), unstopped.Step(batch));
    ExpectSame(resumed.Parameters(), unstopped.Parameters(), 0);
  };
  for (const OptimizerRule rule :
       {OptimizerRule::kSgd, OptimizerRule::kMomentum, OptimizerRule::kAdagrad,
        OptimizerRule::kRmsprop, OptimizerRule::kFtrl, OptimizerRule::kLamb}) {
    options_.optimizer = {.rule = rule, .mu = 0.9, .centered = true};
    check(Classifier(), ClassifierBatch(6, 1));
  }
  options_.optimizer = {.rule = OptimizerRule::kAdam, .lazy_mode = true};
  check(TrainableTagger({.sparse = true, .dropout = 0.3}), TaggerBatch({4, 2}, 1));
}

TEST_F(CheckpointTest, RefusesEveryCutAndEveryChangedByte) {
  Trainer trainer(Regression(), options_);
  ExpectRefused(trainer, {"cannot read", path_});
  const std::string whole = RegressionCheckpoint();
  for (size_t at = 0; at < whole.size(); ++at) {
    WriteFile(path_, whole.substr(0, at));
    ExpectRefused(trainer, {path_, "cut short"});
    std::string changed = whole;
    changed[at] ^= 0x40;
    WriteFile(path_, changed);
    ExpectRefused(trainer, {path_, at >= 8 && at < 12 ? "version" : "damaged"});
  }
  WriteFile(path_, RegressionCheckpoint(/*version=*/2));
  ExpectRefused(trainer, {"version 2", "newer"});
  WriteFile(path_, RegressionCheckpoint(/*version=*/1, /*rows=*/int64_t{1} << 60));
  ExpectRefused(trainer, {"another model", "float32[2, 1]"});
}

TEST_F(CheckpointTest, RefusesThatOfAnotherModelOrOptimizer) {
  options_.frozen = {"table.w"};
  Trainer(TrainableTagger(), options_).SaveCheckpoint(path_);
  const auto refuses = [&](const GraphBuilder& graph, const std::vector<std::string>& words) {
    Trainer trainer(graph, options_);
    ExpectRefused(trainer, words);
  };
  refuses(TrainableTagger({.seed = 1}), {"another model", "not trained differ"});
  options_.frozen = {"table.w", "head.b"};
  refuses(TrainableTagger(), {"another model", "has 'head.b'"});
  options_.frozen = {};
  refuses(TrainableTagger(), {"another model", "lacks 'table.w'"});
  options_.optimizer.mu = 0.75;
  refuses(TrainableTagger(), {"another optimiser", "mu=0.5", "mu=0.75"});
}

}  // namespace
}  // namespace scull::test
