// Runs scull train as a user would, in a folder with a tagger and five batches.
#pragma once

#include <gmock/gmock.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>

#include "tests/training/models.h"
#include "tools/cli/npz.h"

namespace scull::test {

class TrainCommand : public testing::Test {
 protected:
  TrainCommand() {
    TrainableTagger({.dropout = 0.2}).Save(folder_ / "model");
    std::filesystem::create_directory(folder_ / "data");
    for (size_t i = 0; i < batches_.size(); ++i)
      cli::WriteNpz(folder_ / fmt::format("data/{}.npz", i), batches_[i]);
  }

  // Returns the exit status. A later flag overrides an earlier one.
  int Train(const std::string& flags, const std::string& launcher = "") const {
    const std::string line = fmt::format(
        "cd '{}' && {} '{}' train model --data=data --loss=loss --optimizer=momentum --mu=0.9 "
        "--learning_rate=0.05 --threads=1 --outputs=out.npz {} >stdout 2>stderr </dev/null",
        folder_.path(), launcher, SCULL_COMMAND, flags);
    const int status = std::system(line.c_str());
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  // The losses and parameters of a run that must succeed.
  TensorMap Results(const std::string& flags, const std::string& launcher = "") const {
    EXPECT_EQ(Train(flags, launcher), 0) << Printed("stderr");
    TensorMap results = cli::ReadNpz(folder_ / "out.npz");
    std::filesystem::remove(folder_ / "out.npz");
    return results;
  }

  std::string Printed(const std::string& stream) const { return ReadFile(folder_ / stream); }

  const TemporaryFolder folder_;
  const std::vector<TensorMap> batches_ = TaggerBatches(5);
};

}  // namespace scull::test
