// scull train under mpirun.
#include "tests/training/train_command.h"

namespace scull::test {
namespace {

class TrainJob : public TrainCommand {
 protected:
  void SetUp() override {
    if (std::system("command -v mpirun >/dev/null") != 0) GTEST_SKIP() << "there is no mpirun";
  }

  static std::string Ranks(int count) { return fmt::format("'{}' {}", SCULL_MPIRUN, count); }

  int Count(const std::string& stream, const std::string& words) const {
    const std::string text = Printed(stream);
    int count = 0;
    for (size_t at = text.find(words); at != std::string::npos; at = text.find(words, at + 1))
      ++count;
    return count;
  }
};

TEST_F(TrainJob, DoesWhatOneProcessDoesWithAsManyBatchesInAStep) {
  for (const int ranks : {2, 4}) {
    const TensorMap want = Results(fmt::format("--epochs=2 --batches_per_step={}", ranks));
    ExpectSame(Results("--epochs=2 --checkpoint=state", Ranks(ranks)), want, 1e-5f);
    EXPECT_EQ(Count("stdout", "step 1/"), 1);
    EXPECT_EQ(Count("stdout", "\033"), 0);
  }
}

TEST_F(TrainJob, EndsWithOneMessageWhenARankHasABadBatch) {
  WriteFile(folder_ / "data/3.npz", "not a zip file");
  EXPECT_EQ(Train("", Ranks(2)), 1);
  EXPECT_THAT(Printed("stderr"), testing::HasSubstr("scull: rank 1: step 2, data/3.npz: "));
  EXPECT_EQ(Count("stderr", "scull: "), 1);
  EXPECT_FALSE(std::filesystem::exists(folder_ / "out.npz"));
}

}  // namespace
}  // namespace scull::test
