#include "tests/training/models.h"

#include "paddle/fluid/inference/layers.h"

namespace scull::test {
namespace {

constexpr int64_t kTags = 4;

TensorMap Labelled(const Tensor& words) {
  std::vector<int64_t> labels;
  for (const int64_t word : words.values<int64_t>()) labels.push_back(word % kTags);
  return {{"words", words}, {"labels", TensorOf(words.shape(), labels).WithLod(words.lod())}};
}

}  // namespace

GraphBuilder Regression() {
  GraphBuilder graph;
  const Var x = graph.AddInput("x", DataType::kFloat32, {-1, 2});
  const Var target = graph.AddInput("target", DataType::kFloat32, {-1, 1});
  const Var w = graph.AddParameter("w", TensorOf<float>({2, 1}, {1, 2}));
  const Var y = graph.AddOp("mul", {{"X", {x}}, {"Y", {w}}});
  const Var error = graph.AddOp("elementwise_sub", {{"X", {y}}, {"Y", {target}}});
  graph.SetOutputs(
      {{"y", y}, {"loss", graph.AddOp("elementwise_mul", {{"X", {error}}, {"Y", {error}}})}});
  return graph;
}

TensorMap RegressionBatch(const std::vector<float>& x, const std::vector<float>& target) {
  const int64_t rows = std::ssize(target);
  return {{"x", TensorOf({rows, 2}, x)}, {"target", TensorOf({rows, 1}, target)}};
}

GraphBuilder TrainableTagger(const TaggerOptions& options) {
  GraphBuilder graph(options.seed);
  const Var words = graph.AddInput("words", DataType::kInt64, {-1, 1}, 1);
  const Var labels = graph.AddInput("labels", DataType::kInt64, {-1, 1}, 1);
  Var x = layers::Embedding(graph, words, kVocabulary, 6, {.name = "table"}, options.sparse);
  if (options.dropout > 0) x = layers::Dropout(graph, x, options.dropout);
  const Var forward = layers::Gru(graph, x, 5, {.name = "forward"});
  const Var backward = layers::Gru(graph, x, 5, {.name = "backward"}, {.reverse = true});
  const Var scores =
      layers::Fc(graph, layers::Concat(graph, {forward, backward}), kTags, {.name = "head"});
  const Var loss = layers::LinearChainCrf(graph, scores, labels);
  graph.SetOutputs({{"loss", options.mean ? layers::Mean(graph, loss) : loss},
                    {"tags", layers::CrfDecoding(graph, scores)}});
  return graph;
}

TensorMap TaggerBatch(const std::vector<int64_t>& lengths, uint64_t seed) {
  return Labelled(Sentences(lengths, seed));
}

std::vector<TensorMap> TaggerBatches(int count) {
  std::vector<TensorMap> batches;
  batches.reserve(count);
  for (int i = 0; i < count; ++i)
    batches.push_back(TaggerBatch(std::vector<int64_t>(1 + i * 3 % 5, 2 + i % 3), i + 1));
  return batches;
}

TensorMap Concatenated(std::span<const TensorMap> batches) {
  std::vector<int64_t> ids;
  std::vector<int64_t> offsets = {0};
  for (const TensorMap& batch : batches) {
    const Tensor& words = batch.at("words");
    for (const int64_t end : words.lod()[0].subspan(1)) offsets.push_back(std::ssize(ids) + end);
    for (const int64_t id : words.values<int64_t>()) ids.push_back(id);
  }
  return Labelled(TensorOf({std::ssize(ids), 1}, ids).WithLod(Lod(Offsets(offsets))));
}

GraphBuilder Classifier() {
  GraphBuilder graph;
  const Var x = graph.AddInput("x", DataType::kFloat32, {-1, 3});
  const Var labels = graph.AddInput("labels", DataType::kInt64, {-1, 1});
  const Var kept = layers::Dropout(graph, layers::BatchNorm(graph, x, "norm"), 0.5);
  const Var scores = layers::Fc(graph, kept, 2, {.name = "head"});
  graph.SetOutputs(
      {{"loss", layers::SoftmaxWithCrossEntropy(graph, scores, labels)}, {"scores", scores}});
  return graph;
}

TensorMap ClassifierBatch(int64_t rows, uint64_t seed) {
  Random random(seed);
  const Tensor x = RandomTensor(random, {rows, 3});
  std::vector<int64_t> labels(rows);
  for (int64_t row = 0; row < rows; ++row) labels[row] = x.matrix<float>()[row][0] > 0 ? 1 : 0;
  return {{"x", x}, {"labels", TensorOf({rows, 1}, labels)}};
}

}  // namespace scull::test
