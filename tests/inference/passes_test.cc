#include "tests/harness/device.h"
#include "tests/inference/sketch.h"

namespace scull::test {
namespace {

std::string OptimizedTagger(const std::string& extra_output,
                            const std::vector<std::string>& disabled = {}) {
  ProgramEncoder writer = Tagger();
  if (!extra_output.empty()) writer.Output(extra_output);
  return Optimized(writer, {{"words", Sentences({4, 0, 9})}}, disabled);
}

TEST(Passes, FuseEachLayerOfATagger) {
  EXPECT_EQ(OptimizedTagger(""),
            "lookup_table bidirectional_gru bidirectional_gru fc crf_decoding");
}

TEST(Passes, CanEachBeSwitchedOff) {
  EXPECT_TRUE(OptimizedTagger("", {"drop_identities"}).ends_with("crf_decoding scale"));
  EXPECT_TRUE(OptimizedTagger("", {"fuse_fc"}).starts_with("lookup_table mul elementwise_add gru"));
  EXPECT_TRUE(
      OptimizedTagger("", {"fuse_gru_input"}).starts_with("lookup_table fc gru fc gru concat"));
  EXPECT_TRUE(OptimizedTagger("", {"fuse_bidirectional_gru"})
                  .starts_with("lookup_table fusion_gru fusion_gru concat"));
}

TEST(Passes, KeepAnIntermediateThatIsFetched) {
  const std::string rest = " fusion_gru concat bidirectional_gru fc crf_decoding";
  EXPECT_EQ(OptimizedTagger("l1.forward.product"), "lookup_table fc elementwise_add gru" + rest);
  EXPECT_EQ(OptimizedTagger("l1.forward.gates"), "lookup_table fc gru" + rest);
  EXPECT_EQ(OptimizedTagger("l1.forward.hidden"), "lookup_table fusion_gru" + rest);
}

TEST(Passes, LeaveASharedBiasAsItWas) {
  ProgramEncoder writer = Tagger();
  writer.Op("elementwise_add", {{"X", {"l1.forward.b"}}, {"Y", {"l1.forward.gru.b"}}},
            {{"Out", {"both"}}});
  writer.Output("both");
  EXPECT_EQ(Optimized(writer, {{"words", Sentences({3})}}, {"fold_constants"}),
            "lookup_table bidirectional_gru bidirectional_gru fc crf_decoding elementwise_add");
}

TEST(Passes, FuseOnlyAnAddendThatVariesByColumn) {
  const auto optimized = [](const Shape& addend, int64_t axis) {
    Random random;
    ProgramEncoder writer;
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
  EXPECT_EQ(optimized({3}, 0), "fc elementwise_add scale");
  EXPECT_EQ(optimized({3, 1}, -1), "fc elementwise_add scale");
  EXPECT_EQ(optimized({1, 1, 3}, -1), "fc elementwise_add scale");
}

TEST(Passes, FuseAMatmulByAParameterWithItsBiasAndRelu) {
  const auto optimized = [](const std::string& type, const ProgramEncoder::AttributeMap& attributes,
                            const Shape& x, int64_t axis = -1, const Shape& bias = {4}) {
    Random random;
    ProgramEncoder writer;
    writer.Input("x", DataType::kFloat32, x);
    writer.Parameter("w", RandomTensor(random, {4, 4}));
    writer.Parameter("b", RandomTensor(random, bias));
    writer.Variable("p", DataType::kFloat32, x);
    writer.Op(type, {{"X", {"x"}}, {"Y", {"w"}}}, {{"Out", {"p"}}}, attributes);
    writer.Op("elementwise_add", {{"X", {"p"}}, {"Y", {"b"}}}, {{"Out", {"y"}}}, {{"axis", axis}});
    writer.Op("relu", {{"X", {"y"}}}, {{"Out", {"z"}}});
    writer.Output("z");
    return Optimized(writer, {{"x", RandomTensor(random, x)}});
  };
  EXPECT_EQ(optimized("matmul_v2", {}, {4}), "fc");
  EXPECT_EQ(optimized("matmul_v2", {{"trans_y", true}}, {2, 3, 4}), "fc");
  EXPECT_EQ(optimized("matmul", {{"transpose_Y", true}, {"alpha", 0.3}}, {2, 4, 4}, 2), "fc");
  EXPECT_EQ(optimized("matmul_v2", {}, {2, 4, 4}, -1, {1, 1, 4}), "fc");
  EXPECT_EQ(optimized("matmul_v2", {}, {2, 4, 4}, 1), "fc elementwise_add relu");
  EXPECT_EQ(optimized("matmul_v2", {}, {4}, -1, {1, 4}), "fc elementwise_add relu");
  EXPECT_EQ(optimized("matmul_v2", {{"trans_x", true}}, {4, 4}), "matmul_v2 elementwise_add relu");
}

TEST(Passes, TreatABareMulAsAnFc) {
  Sketch net;
  const auto product = net.Binary("mul", net.Input({3, 4}), net.Parameter({4, 5}));
  EXPECT_EQ(net.Optimize({product}), "fc");
  EXPECT_EQ(net.Optimize({net.Unary("softmax", product)}), "fc_softmax");
  EXPECT_EQ(net.Optimize({net.Binary("mul", product, net.Input({5, 2}))}), "fc mul");
}

TEST(Passes, FuseAGruWithEitherBiasOrNone) {
  for (const int biases : {0, 1, 2, 3}) {
    Sketch net;
    const auto x = net.Input(net.Values({5, 3}).WithLod({{0, 2, 5}}));
    const auto gru = [&](bool reverse) {
      auto gates = net.Binary("mul", x, net.Parameter({3, 12}));
      if ((biases & 1) != 0) gates = net.Binary("elementwise_add", gates, net.Parameter({12}));
      ProgramEncoder::SlotMap inputs = {{"Input", {gates}}, {"Weight", {net.Parameter({4, 12})}}};
      if ((biases & 2) != 0) inputs["Bias"] = {net.Parameter({1, 12})};
      return net.Op("gru", inputs, {{"is_reverse", reverse}}, "Hidden");
    };
    const auto both = net.Op("concat", {{"X", {gru(false), gru(true)}}}, {{"axis", int64_t{1}}});
    EXPECT_EQ(net.Optimize({both}), "bidirectional_gru") << biases;
  }
}

TEST(Passes, FoldConstantsUpToASize) {
  const auto optimized = [](int64_t rows) {
    Random random;
    ProgramEncoder writer;
    writer.Input("x", DataType::kFloat32, {4});
    writer.Parameter("w", RandomTensor(random, {2, 2}));
    writer.Op("transpose2", {{"X", {"w"}}}, {{"Out", {"t"}}, {"XShape", {"unread"}}},
              {{"axis", std::vector<int64_t>{1, 0}}});
    writer.Op("flatten", {{"X", {"t"}}}, {{"Out", {"row"}}}, {{"axis", int64_t{0}}});
    writer.Op("expand_v2", {{"X", {"row"}}}, {{"Out", {"rows"}}},
              {{"shape", std::vector<int64_t>{rows, -1}}});
    writer.Op("elementwise_add", {{"X", {"x"}}, {"Y", {"rows"}}}, {{"Out", {"y"}}});
    writer.Output("y");
    writer.Output("t");
    return Optimized(writer, {{"x", RandomTensor(random, {4})}});
  };
  EXPECT_EQ(optimized(3), "elementwise_add");
  EXPECT_EQ(optimized(20000), "expand_v2 elementwise_add");
}

TEST(Passes, LeaveAConstantThatFailsForTheRunToReport) {
  ProgramEncoder writer;
  writer.Parameter("w", TensorOf<float>({3}, {1, 2, 3}));
  writer.Op("reshape2", {{"X", {"w"}}}, {{"Out", {"y"}}}, {{"shape", std::vector<int64_t>{2}}});
  writer.Output("y");
  ExpectError({"reshape2 (output y)", "cannot reshape"}, [&] { Load(writer).Run({}); });
}

TEST(Passes, DropIdentitiesAndDeadNodes) {
  const auto optimized = [](const std::string& mode) {
    Random random;
    ProgramEncoder writer;
    writer.Input("x", DataType::kFloat32, {3});
    writer.Op("assign", {{"X", {"x"}}}, {{"Out", {"a"}}});
    writer.Op("tanh", {{"X", {"a"}}}, {{"Out", {"unread"}}});
    writer.Op("dropout", {{"X", {"a"}}}, {{"Out", {"y"}}, {"Mask", {"mask"}}},
              {{"is_test", true}, {"dropout_implementation", mode}});
    writer.Output("y");
    return Optimized(writer, {{"x", RandomTensor(random, {3})}});
  };
  EXPECT_EQ(optimized("upscale_in_train"), "");
  EXPECT_EQ(optimized("downgrade_in_infer"), "dropout");
}

TEST(Passes, FuseALookUpThatOnlyAPoolReads) {
  const auto optimized = [](const std::string& lookup, const std::string& type,
                            const std::string& extra_output = "") {
    Random random;
    ProgramEncoder writer;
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
