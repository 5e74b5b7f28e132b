#include <algorithm>

#include "paddle/fluid/inference/layers.h"
#include "tests/large/large.h"

namespace scull::test {
namespace {

TEST(Model, HoldsAValuePastTheMark) {
  constexpr int64_t kWords = 101, kWidth = 256, kClasses = 4, kTokens = kCount / kWidth;
  GraphBuilder graph;
  const Var words = graph.AddInput("words", DataType::kInt64, {-1, 1}, /*lod_levels=*/1);
  const Var rows = layers::Embedding(graph, words, kWords, kWidth, {.name = "table"});
  const Var scores = layers::Fc(graph, rows, kClasses, {.name = "head"});
  graph.SetOutputs({{"out", layers::Activation(graph, scores, "relu")}});
  graph.SetParameter("table.w", Patterned({kWords, kWidth}));
  graph.SetParameter("head.w", Patterned({kWidth, kClasses}));
  const Model model = graph.Compile();

  Tensor ids(DataType::kInt64, {kTokens, 1});
  for (int64_t i = 0; int64_t & id : std::span(ids.data<int64_t>(), kTokens)) id = i++ % kWords;
  const auto want = [](int64_t i) {
    const int64_t row = i / kClasses % kWords * kWidth;
    const auto term = [&](int64_t k) {
      return Pattern(row + k) * Pattern(k * kClasses + i % kClasses);
    };
    return std::max(Sum(kWidth, term), 0.0);
  };
  for (int run = 0; run < 2; ++run) {  // the second is the first to have an arena of that size
    ExpectElements(model.Run({{"words", ids.WithLod({{0, 5, kTokens}})}}).at("out"), want);
  }
}

}  // namespace
}  // namespace scull::test
