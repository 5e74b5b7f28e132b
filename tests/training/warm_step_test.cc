#include <gtest/gtest.h>

#include "tests/inference/allocation_counter.h"
#include "tests/training/models.h"

namespace scull::test {
namespace {

void ExpectWarmStepsAllocateNothing(const GraphBuilder& graph,
                                    const std::vector<TensorMap>& batches,
                                    math::OptimizerRule rule) {
  for (const int threads : {1, 3}) {
    Trainer trainer(graph, {.loss = "loss",
                            .optimizer = {.rule = rule, .lazy_mode = true},
                            .clip_global_norm = 1,
                            .threads = threads});
    const auto count = [&] {
      const int64_t before = Allocations();
      for (const TensorMap& batch : batches) trainer.Step(batch);
      trainer.Step(batches);
      return Allocations() - before;
    };
    EXPECT_GT(count(), 0);
    count();  // a sparse sum takes turns between two buffers
    EXPECT_EQ(count(), 0);
  }
}

TEST(WarmStep, AllocatesNothing) {
  const std::vector batches = {TaggerBatch(std::vector<int64_t>(60, 20), 1), TaggerBatch({3}, 2)};
  ExpectWarmStepsAllocateNothing(TrainableTagger(), batches, math::OptimizerRule::kLamb);
  ExpectWarmStepsAllocateNothing(TrainableTagger({.sparse = true, .dropout = 0.1}), batches,
                                 math::OptimizerRule::kAdam);
  ExpectWarmStepsAllocateNothing(Classifier(), {ClassifierBatch(50, 1), ClassifierBatch(7, 2)},
                                 math::OptimizerRule::kSgd);
}

}  // namespace
}  // namespace scull::test
