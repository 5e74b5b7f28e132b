#include "tests/harness/device.h"
#include "tests/inference/allocation_counter.h"
#include "tests/inference/tagger.h"

namespace scull::test {
namespace {

TEST(WarmRun, AllocatesNothingButItsOutputs) {
  const TemporaryFolder folder;
  const std::string path = Tagger().Save(folder.path());
  const Tensor large = Sentences(std::vector<int64_t>(150, 20));
  const Tensor small = Sentences({9, 0, 2});
  for (const bool optimize : {true, false}) {
    for (const int threads : {1, 2, 5}) {
      const Model model(path, {.threads = threads, .optimize = optimize});
      const auto count = [&](const Tensor& words) {
        Tensor outputs[2];
        const int64_t before = Allocations();
        model.Run({&words, 1}, outputs);
        return Allocations() - before;
      };
      EXPECT_GT(count(large), 2);
      EXPECT_EQ(count(large), 2);
      EXPECT_EQ(count(small), 2) << "a smaller shape needs no warming of its own";
      EXPECT_EQ(count(large), 2);
    }
  }
}

}  // namespace
}  // namespace scull::test
