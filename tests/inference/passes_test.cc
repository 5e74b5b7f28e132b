#include "paddle/fluid/framework/io/model_reader.h"
#include "paddle/fluid/inference/optimize.h"
#include "paddle/fluid/operators/builtin_operators.h"
#include "tests/harness/device.h"
#include "tests/inference/tagger.h"

namespace scull::test {
namespace {

// The operators that are left after the passes, once it is checked that they changed no result.
std::string Optimized(const ModelWriter& writer, const TensorMap& inputs,
                      const std::vector<std::string>& disabled = {}) {
  const TemporaryFolder folder;
  const std::string path = writer.Save(folder.path());
  ExpectSame(Model(path, {.disabled_passes = disabled}).Run(inputs),
             Model(path, {.optimize = false}).Run(inputs), 1e-5);
  Graph graph = ReadModel(path);
  Optimize(graph, operators::BuiltinOperators(), disabled);
  std::string types;
  for (const Node& node : graph.main.nodes) types += (types.empty() ? "" : " ") + node.type;
  return types;
}

std::string OptimizedTagger(const std::string& extra_output,
                            const std::vector<std::string>& disabled = {}) {
  ModelWriter writer = Tagger();
  if (!extra_output.empty()) writer.Output(extra_output);
  return Optimized(writer, {{"words", Sentences({4, 0, 9})}}, disabled);
}

TEST(Passes, FuseEachLayerOfATagger) {
  EXPECT_EQ(OptimizedTagger(""),
            "lookup_table bidirectional_gru bidirectional_gru fc crf_decoding");
}

TEST(Passes, CanEachBeSwitchedOff) {
  EXPECT_TRUE(OptimizedTagger("", {"drop_identity_scale"}).ends_with("crf_decoding scale"));
  EXPECT_TRUE(OptimizedTagger("", {"fuse_fc"}).starts_with("lookup_table mul elementwise_add gru"));
  EXPECT_TRUE(
      OptimizedTagger("", {"fuse_gru_input"}).starts_with("lookup_table fc gru fc gru concat"));
  EXPECT_TRUE(OptimizedTagger("", {"fuse_bidirectional_gru"})
                  .starts_with("lookup_table fusion_gru fusion_gru concat"));
}

TEST(Passes, KeepAnIntermediateThatIsFetched) {
  const std::string rest = " fusion_gru concat bidirectional_gru fc crf_decoding";
  EXPECT_EQ(OptimizedTagger("l1.forward.product"), "lookup_table mul elementwise_add gru" + rest);
  EXPECT_EQ(OptimizedTagger("l1.forward.gates"), "lookup_table fc gru" + rest);
  EXPECT_EQ(OptimizedTagger("l1.forward.hidden"), "lookup_table fusion_gru" + rest);
}

TEST(Passes, LeaveASharedBiasAsItWas) {
  ModelWriter writer = Tagger();
  writer.Op("elementwise_add", {{"X", {"l1.forward.b"}}, {"Y", {"l1.forward.gru.b"}}},
            {{"Out", {"both"}}});
  writer.Output("both");
  EXPECT_EQ(Optimized(writer, {{"words", Sentences({3})}}),
            "lookup_table bidirectional_gru bidirectional_gru fc crf_decoding elementwise_add");
}

TEST(Passes, FuseOnlyAnAddendThatVariesByColumn) {
  const auto optimized = [](const Shape& addend, int64_t axis) {
    Random random;
    ModelWriter writer;
    writer.Input("x", DataType::kFloat32, {-1, 4});
    writer.Parameter("w", RandomTensor(random, {4, 3}));
    writer.Parameter("b", RandomTensor(random, addend));
    writer.Op("mul", {{"X", {"x"}}, {"Y", {"w"}}}, {{"Out", {"p"}}});
    writer.Op("elementwise_add", {{"X", {"p"}}, {"Y", {"b"}}}, {{"Out", {"y"}}}, {{"axis", axis}});
    writer.Op("scale", {{"X", {"y"}}}, {{"Out", {"z"}}}, {{"bias", 0.5}});
    writer.Output("z");
    return Optimized(writer, {{"x", RandomTensor(random, {3, 4})}});
  };
  EXPECT_EQ(optimized({3}, -1), "fc scale");
  EXPECT_EQ(optimized({1, 3}, -1), "fc scale");
  EXPECT_EQ(optimized({3}, 0), "mul elementwise_add scale");
  EXPECT_EQ(optimized({3, 1}, -1), "mul elementwise_add scale");
  EXPECT_EQ(optimized({1, 1, 3}, -1), "mul elementwise_add scale");
}

TEST(Passes, FuseALookUpThatOnlyAPoolReads) {
  const auto optimized = [](const std::string& lookup, const std::string& type,
                            const std::string& extra_output = "") {
    Random random;
    ModelWriter writer;
    writer.Input("words", DataType::kInt64, {-1, 1}, 1);
    writer.Parameter("table", RandomTensor(random, {kVocabulary, 12}));
    writer.Op(lookup, {{"Ids", {"words"}}, {"W", {"table"}}}, {{"Out", {"rows"}}},
              {{"padding_idx", int64_t{7}}});
    writer.Op("sequence_pool", {{"X", {"rows"}}}, {{"Out", {"y"}}, {"MaxIndex", {"index"}}},
              {{"pooltype", type}, {"pad_value", 0.5}});
    writer.Output("y");
    if (!extra_output.empty()) writer.Output(extra_output);
    return Optimized(writer, {{"words", Sentences({4, 0, 300})}});
  };
  EXPECT_EQ(optimized("lookup_table", "AVERAGE"), "lookup_pool");
  EXPECT_EQ(optimized("lookup_table_v2", "MAX"), "lookup_pool");
  EXPECT_EQ(optimized("lookup_table", "SUM", "rows"), "lookup_table sequence_pool");
}

}  // namespace
}  // namespace scull::test
