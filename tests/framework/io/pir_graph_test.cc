#include <cmath>

#include "tests/framework/io/pir_writer.h"
#include "tests/framework/io/program_encoder.h"
#include "tests/framework/io/read_error.h"

namespace scull::test::pir {
namespace {

using Integers = std::vector<int64_t>;
using testing::ElementsAre;

class PirGraphTest : public testing::Test {
 protected:
  Graph Read(const Texts& ops, const std::string& weights = "") {
    return ReadModel(Save(folder_, Program(ops), weights));
  }
  std::string Refusal(const std::string& text) { return ReadError(Save(folder_, text)); }

  const TemporaryFolder folder_;
};

Texts Names(const Graph& graph, std::span<const ValueId> values) {
  Texts names;
  names.reserve(values.size());
  for (const ValueId value : values) names.push_back(graph.values[value].name);
  return names;
}

Texts SourceTypes(const Graph& graph) {
  Texts types;
  ForEachNode(graph.main, [&](const Node& node) { types.push_back(node.source_type); });
  return types;
}

TEST_F(PirGraphTest, InputsAreInOpOrderAndOutputsInThatOfTheirColumns) {
  const Graph graph =
      Read({Data(1, "y", TensorType("i64", "-1,3")), Data(2, "x"), Fetch(1, 1), Fetch(2, 0)});
  EXPECT_THAT(Names(graph, graph.main.arguments), ElementsAre("y", "x"));
  EXPECT_THAT(Names(graph, graph.main.results), ElementsAre("x", "y"));
  EXPECT_THAT(graph.output_names, ElementsAre("out0", "out1"));
  EXPECT_EQ(graph.values[graph.main.arguments[0]].dtype, DataType::kInt64);
  EXPECT_EQ(graph.values[graph.main.arguments[0]].shape, Shape({-1, 3}));
  EXPECT_GE(graph.version, 3'000'000);
}

TEST_F(PirGraphTest, PersistableParametersAreStoredOnceAndByName) {
  const std::string type = TensorType("f32", "1");
  const Graph graph =
      Read({Parameter(1, "w", type), Parameter(2, "state", type, /*persistable=*/false),
            Parameter(3, "b", type), Parameter(4, "w", type), Fetch(4, 0), Fetch(3, 1)},
           TensorRecord(TensorOf<float>({1}, {2})) + TensorRecord(TensorOf<float>({1}, {5})));
  EXPECT_EQ(graph.values[graph.main.results[0]].constant.data<float>()[0], 5);
  EXPECT_EQ(graph.values[graph.main.results[1]].constant.data<float>()[0], 2);
  EXPECT_TRUE(graph.main.nodes.empty());
}

TEST_F(PirGraphTest, LiteralsBecomeAttributesAndComputedOperandsInputs) {
  const Graph graph = Read({Data(1, "x"), FullIntArray(2, {0, INT64_MAX}), Full(3, "1"),
                            Op("1.sum", {1, 2}, {Result(4)},
                               {Attr("keepdim", "0.a_bool", "true"),
                                Attr("dtype", "1.a_dtype", "\"Undefined(ALL_DTYPE)\"")}),
                            Op("1.clip_", {1, 3, 4}, {Result(5)}), Fetch(5)});
  ASSERT_THAT(SourceTypes(graph), ElementsAre("sum", "clip_"));
  const Node& sum = graph.main.nodes[0];
  EXPECT_EQ(sum.type, "reduce_sum");
  EXPECT_THAT(sum.attributes.Get<Integers>("dim"), ElementsAre(0, INT64_MAX));
  EXPECT_TRUE(sum.attributes.Get<bool>("keep_dim"));
  EXPECT_EQ(sum.attributes.Get<int>("out_dtype"), -1);
  const Node& clip = graph.main.nodes[1];
  EXPECT_EQ(clip.attributes.Get<double>("min"), 1);
  EXPECT_TRUE(clip.inputs["Min"].empty());
  EXPECT_THAT(Names(graph, clip.inputs["Max"]), ElementsAre("%4"));
}

TEST_F(PirGraphTest, ListsAreResolved) {
  const Graph graph = Read({Data(1, "x"), Op("1.unbind", {1}, {Result(2, ListType(2))}),
                            Op("0.split", {2}, {Result(3), Result(4)}),
                            Op("0.slice", {2}, {Result(5)}, {Attr("index", "0.a_i32", "0")}),
                            Op("0.combine", {4, 1, 5}, {Result(6, ListType(3))}),
                            Op("1.add_n", {6}, {Result(7)}), Fetch(7)});
  ASSERT_THAT(SourceTypes(graph), ElementsAre("unbind", "add_n"));
  EXPECT_THAT(Names(graph, graph.main.nodes[1].inputs["X"]), ElementsAre("%2[1]", "x", "%2[0]"));
}

TEST_F(PirGraphTest, UnknownOpsAreKeptWithTheirAttributesAndBodies) {
  const Texts attributes = {
      Attr("reals", "0.a_array", R"([{"#":"0.a_f32","VD":"-INF"},{"#":"0.a_i32","D":2}])"),
      Attr("scalar", "1.a_scalar", R"(["float32",0.5])"), Attr("complex", "0.a_c64", "[1,2]")};
  const Graph graph = Read({Data(1, "x"),
                            Op("3.mine", {1, 0}, {Result(2, TensorType("c64"))}, attributes,
                               {Region({Op("1.gru", {1}, {Result(3)}), Yield({3})})}),
                            Fetch(2)});
  ASSERT_THAT(SourceTypes(graph), ElementsAre("custom_op.mine", "gru"));
  const Node& node = graph.main.nodes[0];
  EXPECT_EQ(node.blocks[0].nodes[0].type, "pir.gru");
  EXPECT_THAT(node.attributes.Get<std::vector<double>>("reals"), ElementsAre(-INFINITY, 2));
  EXPECT_EQ(node.attributes.Get<double>("scalar"), 0.5);
  EXPECT_THROW(node.attributes.Get<double>("complex"), Error);
  EXPECT_EQ(graph.values[graph.main.results[0]].kind, ValueKind::kOther);
}

TEST_F(PirGraphTest, WhiteSpaceAndAByteOrderMarkChangeNothing) {
  std::string text = "\xEF\xBB\xBF";
  for (const char c : Program({Data(1, "x"), Op("1.relu", {1}, {Result(2)}), Fetch(2)})) {
    text += c;
    if (c == '{' || c == ',') text += "\r\n\t ";
  }
  WriteFile(folder_ / "model.json", text);
  EXPECT_THAT(SourceTypes(ReadModel(folder_.path())), ElementsAre("relu"));
}

TEST_F(PirGraphTest, AFaultIsNamedWithItsPlace) {
  const std::string relu = Op("1.relu", {1}, {Result(2)});
  const std::string branch = Region({Yield({1})});
  const std::pair<Texts, const char*> faults[] = {
      {{Op("1.relu", {2}, {Result(2)})}, "op 1 (relu): it reads %2, which nothing before it"},
      {{relu, relu}, "op 2 (relu): %2 is defined twice"},
      {{Op("1.add", {1}, {Result(2)})}, "expected 2 operands, got 1"},
      {{Op("1.relu", {1}, {})}, "the result Out is missing"},
      {{Op("1.scale", {1, 0}, {Result(2)})}, "the operand that gives scale is missing"},
      {{Full(2, "\"two\"")}, "op 1 (full): the attribute value: expected a number, got string"},
      {{"[]"}, "op 1: expected an object"},
      {{Data(2, "x")}, "two inputs are named x"},
      {{Fetch(1)}, "col 0 is taken twice"},
      {{Yield({1})}, "the last op of a body"},
      {{Op("0.split", {1}, {Result(2), Result(3)})}, "expected 1 results, got 2"},
      {{Op("1.if", {1}, {Result(3)}, {}, {branch})}, "expected 2 regions"},
      {{Op("1.if", {1}, {Result(3)}, {}, {branch, Region({})})}, "expected 1 yielded values"},
      {{Op("1.if", {1}, {Result(3)}, {}, {Region({relu, Yield({2})}), Region({Yield({2})})})},
       "op 1 (if): op 0 (cf.yield): it reads %2, which belongs to another block"},
      {{Op("1.while", {1, 1}, {Result(2)}, {}, {branch})}, "expected 1 arguments of the body"}};
  for (const auto& [middle, message] : faults) {
    Texts ops = {Data(1, "x"), Fetch(1)};
    ops.insert(ops.begin() + 1, middle.begin(), middle.end());
    EXPECT_THAT(Refusal(Program(ops)), Mentions("inference.json: ", message));
  }
  EXPECT_THAT(Refusal(Program({Data(1, "x")})), Mentions("no fetch"));
  EXPECT_THAT(Refusal("{\n\"base_code\": \xFF"), Mentions("not valid JSON", "line 2"));
  EXPECT_THAT(Refusal(std::string(100'000, '[') + std::string(100'000, ']')),
              Mentions("not a Paddle program"));
}

TEST_F(PirGraphTest, NestingIsLimited) {
  std::string op = Yield({});
  for (int depth = 0; depth < 40; ++depth) op = Op("1.while", {1}, {}, {}, {Region({op})});
  EXPECT_THAT(Refusal(Program({Data(1, "x"), op})), Mentions("nested 33 deep", "nesting of 32"));
}

TEST_F(PirGraphTest, AnyDamagedByteIsReadOrRefused) {
  const std::string whole =
      Program({Data(1, "x"), Full(2, "1"),
               Op("1.while", {1, 2}, {Result(3)}, {}, {Region({Yield({1, -1})}, {-1})}), Fetch(3)});
  ASSERT_EQ(Refusal(whole), "accepted");
  for (size_t i = 0; i < whole.size(); ++i) {
    EXPECT_THAT(Refusal(whole.substr(0, i)), Mentions("inference.json: it is not valid JSON"));
    std::string damaged = whole;
    damaged[i] ^= 1;
    EXPECT_THAT(Refusal(damaged), testing::AnyOf("accepted", Mentions("inference.json: ")));
  }
}

}  // namespace
}  // namespace scull::test::pir
