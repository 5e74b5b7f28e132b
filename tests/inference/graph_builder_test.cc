#include <cmath>

#include "paddle/fluid/inference/layers.h"
#include "tests/harness/device.h"
#include "tests/inference/tagger.h"

namespace scull::test {
namespace {

using Names = std::vector<std::string>;

std::string TypeOf(const Var& var) {
  return fmt::format("{}{}/{}", var.dtype(), var.shape(), var.lod_levels());
}

GraphBuilder SmallTagger(uint64_t seed = 0) {
  GraphBuilder graph(seed);
  const Var words = graph.AddInput("words", DataType::kInt64, {-1, 1}, 1);
  const Var labels = graph.AddInput("labels", DataType::kInt64, {-1, 1}, 1);
  const Var rows = layers::Embedding(graph, words, kVocabulary, 6);
  const Var states = layers::Concat(
      graph, {layers::Gru(graph, rows, 4), layers::Lstm(graph, rows, 3, {}, {.reverse = true})});
  const Var scores = layers::Fc(graph, states, kVocabulary, {.name = "head"});
  graph.SetOutputs({{"states", states},
                    {"tags", layers::CrfDecoding(graph, scores)},
                    {"loss", layers::Mean(graph, layers::LinearChainCrf(graph, scores, labels))}});
  return graph;
}

TEST(GraphBuilder, ASavedGraphGivesTheSameBits) {
  const GraphBuilder graph = SmallTagger();
  EXPECT_EQ(TypeOf(graph.Find("states")), "float32[-1, 7]/1");
  EXPECT_EQ(TypeOf(graph.Find("tags")), "int64[-1, 1]/1");
  EXPECT_EQ(TypeOf(graph.Find("loss")), "float32[]/0");
  const TemporaryFolder folder;
  graph.Save(folder.path());
  const TensorMap inputs = {{"words", Sentences({3, 5})}, {"labels", Sentences({3, 5}, 2)}};
  ExpectSame(Model(folder.path()).Run(inputs), graph.Compile().Run(inputs), 0);
  ExpectSame(SmallTagger().Compile().Run(inputs), graph.Compile().Run(inputs), 0);
  EXPECT_NE(SmallTagger(1).GetParameter("head.w").values<float>()[0],
            graph.GetParameter("head.w").values<float>()[0]);
}

TEST(GraphBuilder, TwoHalvesMakeTheWhole) {
  const TemporaryFolder folder;
  const GraphBuilder whole = GraphBuilder::Load(Tagger().Save(folder.path()));
  const Var middle = whole.Find("l1");
  GraphBuilder front = whole;
  front.SetOutputs({{"l1", middle}});
  GraphBuilder back = whole;
  back.CutAsInput(middle);
  back.Save(folder.path());
  const TensorMap inputs = {{"words", Sentences({2, 6})}};
  ExpectSame(Model(folder.path()).Run(front.Compile().Run(inputs)), whole.Compile().Run(inputs),
             1e-5);
  EXPECT_LT(GraphBuilder::Load(folder.path()).Parameters().size(), whole.Parameters().size());
}

TEST(GraphBuilder, FindsTheTypesOfAnyOperator) {
  GraphBuilder graph;
  const Var image = graph.AddInput("image", DataType::kFloat64, {-1, 3, -1, -1});
  EXPECT_EQ(TypeOf(layers::Conv2d(graph, image, 2, {.size = 16, .stride = 16})),
            "float64[-1, 2, -1, -1]/0");
  const Var rows = graph.AddInput("rows", DataType::kFloat32, {-1, 6}, 1);
  const Var fixed = graph.AddInput("fixed", DataType::kFloat32, {17, 6});
  EXPECT_EQ(TypeOf(layers::Add(graph, rows, fixed)), "float32[17, 6]/1");
  const Var zero = graph.AddParameter("zero", {1}, Initializer::Constant(0));
  const auto padded =
      graph.AddOp("sequence_pad", {{"X", {rows}}, {"PadValue", {zero}}}, {}, {{"Out"}, {"Length"}});
  EXPECT_EQ(TypeOf(padded[0]) + TypeOf(padded[1]), "float32[-1, -1, 6]/0int64[-1]/0");
  const OpResult weeks = {"Out", TensorInfo{"weeks", DataType::kFloat32, {-1, 7}, 0}};
  const auto declared =
      graph.AddOp("reshape2", {{"X", {rows}}}, {{"shape", std::vector<int64_t>{-1, 7}}}, {weeks});
  EXPECT_EQ(TypeOf(graph.Find("weeks")), TypeOf(declared[0]));
}

TEST(GraphBuilder, AFailedCallChangesNothing) {
  GraphBuilder graph = SmallTagger();
  const size_t count = graph.Variables().size();
  const Var states = graph.Find("states");
  const Var words = graph.Find("words");
  ExpectError({"no operator 'fft'"}, [&] { graph.AddOp("fft", {{"X", {states}}}); });
  ExpectError({"input Y is missing"}, [&] { graph.AddOp("mul", {{"X", {states}}}); });
  ExpectError({"embedding", "float32"}, [&] { layers::Embedding(graph, states, 5, 5); });
  ExpectError({"'head.w'", "[7, 50]", "[7, 2]"}, [&] { layers::Fc(graph, states, 2, {"head"}); });
  ExpectError({"sizes of 1 or more"}, [&] { layers::Fc(graph, states, 0); });
  ExpectError({"another graph"}, [&] { layers::Mean(graph, SmallTagger().Find("states")); });
  ExpectError({"already has"}, [&] { graph.AddInput("words", DataType::kInt64, {1}); });
  ExpectError({"two outputs"}, [&] { graph.AddOutput("tags", words); });
  ExpectError({"no outputs"}, [] { GraphBuilder().Compile(); });
  EXPECT_EQ(graph.Variables().size(), count);
  EXPECT_EQ(graph.Outputs().size(), 3);
}

TEST(GraphBuilder, GivesTheFirstUnusedName) {
  GraphBuilder graph;
  const Var x = graph.AddInput("fc_1", DataType::kFloat32, {-1, 2});
  EXPECT_EQ(graph.UnusedName("fc"), "fc_0");
  const Var y = layers::Fc(graph, x, 2);
  EXPECT_EQ(graph.UnusedName("fc"), "fc_2");
  const auto fail = [&] { return layers::Fc(graph, layers::Fc(graph, y, 2), 0); };
  ExpectError({"sizes of 1 or more"}, [&] { graph.AllOrNothing(fail); });
  EXPECT_EQ(graph.UnusedName("fc"), "fc_2");
  graph.AddOutput("fc_2", y);
  EXPECT_EQ(graph.UnusedName("fc"), "fc_3");
  graph.SetOutputs({{"y", y}});
  EXPECT_EQ(graph.UnusedName("fc"), "fc_2");
}

TEST(GraphBuilder, FreezesByPattern) {
  GraphBuilder graph = SmallTagger();
  graph.Freeze("*");
  graph.Unfreeze("*.w");
  graph.Unfreeze("g*_0*b");
  EXPECT_EQ(graph.Frozen(), (Names{"head.b", "lstm_0.b"}));
  ExpectError({"no parameter matches 'head'"}, [&] { graph.Freeze("head"); });
}

TEST(GraphBuilder, ParametersAreCopiedInAndOut) {
  GraphBuilder graph;
  Tensor value = TensorOf<float>({1}, {2});
  graph.AddOutput("y", layers::Activation(graph, graph.AddParameter("w", value), "square"));
  const Model before = graph.Compile({.optimize = false});
  value.data<float>()[0] = 3;
  graph.SetParameter("w", value);
  value.data<float>()[0] = graph.GetParameter("w").data<float>()[0] = 4;
  EXPECT_EQ(before.Run(TensorMap()).at("y").values<float>()[0], 4);
  EXPECT_EQ(graph.Compile().Run(TensorMap()).at("y").values<float>()[0], 9);
  ExpectError({"float32[1]", "float32[2]"}, [&] {
    graph.SetParameter("w", TensorOf<float>({2}, {1, 2}));
  });
}

TEST(Initializer, DrawsHaveTheirMeanAndVariance) {
  const auto expect = [](const Initializer& initializer, double mean, double variance) {
    const Tensor draws = initializer.Make(DataType::kFloat64, {30, 20, 5, 4}, {});
    double sum = 0;
    double squares = 0;
    for (const double draw : draws.values<double>()) {
      sum += draw;
      squares += (draw - mean) * (draw - mean);
    }
    EXPECT_NEAR(sum / 12000, mean, 0.04 * std::sqrt(variance));
    EXPECT_NEAR(squares / 12000, variance, 0.05 * variance);
  };
  expect(Initializer::Constant(3), 3, 0);
  expect(Initializer::Uniform(1, 7), 4, 3);
  expect(Initializer::Normal(-1, 2), -1, 4);
  expect(Initializer::Xavier(), 0, 2.0 / (50 * 20));
  ExpectError({"low <= high"}, [] { Initializer::Uniform(1, 0); });
}

}  // namespace
}  // namespace scull::test
