#include "benchmarks/harness/bench.h"
#include "paddle/fluid/inference/layers.h"
#include "paddle/fluid/training/trainer.h"

namespace scull::bench {
namespace {

// Those of Baidu's LAC.
constexpr int64_t kUnits = 128;
constexpr int64_t kTags = 57;

GraphBuilder Tagger(int64_t vocabulary, bool sparse) {
  GraphBuilder graph;
  const Var words = graph.AddInput("words", DataType::kInt64, {-1, 1}, 1);
  const Var labels = graph.AddInput("labels", DataType::kInt64, {-1, 1}, 1);
  Var x = layers::Embedding(graph, words, vocabulary, kUnits, {}, sparse);
  for (int layer = 0; layer < 2; ++layer) {
    x = layers::Concat(graph, {layers::Gru(graph, x, kUnits),
                               layers::Gru(graph, x, kUnits, {}, {.reverse = true})});
  }
  graph.SetOutputs({{"loss", layers::LinearChainCrf(graph, layers::Fc(graph, x, kTags), labels)}});
  return graph;
}

// A whole step of a BiGRU-CRF with adam. Shapes are sentences x mean length x vocabulary.
template <bool kSparse>
void Step(State& state, const Shape& shape) {
  TrainerOptions options = {.optimizer = {.rule = math::OptimizerRule::kAdam, .lazy_mode = kSparse},
                            .device = context().place()};
#ifndef SCULL_BENCH_GPU
  options.threads = context().threads();
  options.isa = context().isa();
#endif
  Trainer trainer(Tagger(shape[2], kSparse), options);
  const auto ids = [&](int64_t count) {
    return RandomRagged(shape[0], shape[1], 1, DataType::kInt64, 0, static_cast<double>(count));
  };
  const TensorMap batch = {{"words", ids(shape[2])}, {"labels", ids(kTags)}};
  // Each weight has a multiply-add for each word going forward, and two going back.
  constexpr int64_t kWeights = 30 * kUnits * kUnits + 2 * kUnits * kTags;
  Measure(state, {.flops = 6 * kWeights * shape[0] * shape[1]}, [&] { trainer.Step(batch); });
}

const Benchmark kDense("train_tagger", Step<false>, {{64, 30, 20940}});
const Benchmark kLazy("train_tagger_lazy", Step<true>, {{64, 30, 100'000}, {64, 30, 1'000'000}});

}  // namespace
}  // namespace scull::bench
