#include "tests/framework/io/program_encoder.h"
#include "tests/framework/io/read_error.h"

namespace scull::test {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;
using Encoded = ProgramEncoder::Encoded;

class ProgramGraphTest : public testing::Test {
 protected:
  ProgramGraphTest() { writer_.Input("x", DataType::kInt64, {-1, 1}, /*lod_levels=*/1); }

  void Step(const std::string& from, const std::string& to,
            const ProgramEncoder::AttributeMap& attributes = {}) {
    writer_.Op("step", {{"X", {from}}}, {{"Out", {to}}}, attributes);
  }
  void EndLoop(const std::string& variable) {
    const ProgramEncoder::Body body = writer_.EndBody();
    writer_.Op("loop", {{"X", {variable}}}, {{"Out", {variable}}}, {{"sub_block", body}});
  }

  Graph Read(const std::string& output) { return ReadModel(Save(output)); }
  std::string Save(const std::string& output) {
    writer_.Output(output);
    return writer_.Save(folder_.path());
  }

  ProgramEncoder writer_;
  const TemporaryFolder folder_;
};

TEST_F(ProgramGraphTest, OrdersInputsAndOutputsByColumn) {
  writer_.Input("y", DataType::kFloat64, {3});
  writer_.Op("fetch", {{"X", {"x"}}}, {{"Out", {"fetch"}}}, {{"col", 1}});
  const Graph graph = Read("y");

  EXPECT_TRUE(graph.main.nodes.empty());
  EXPECT_EQ(graph.version, 2006002);
  EXPECT_THAT(graph.output_names, ElementsAre("y", "x"));
  ASSERT_EQ(graph.main.arguments.size(), 2);
  EXPECT_THAT(graph.main.results, ElementsAre(graph.main.arguments[1], graph.main.arguments[0]));
  const Value& x = graph.values[graph.main.arguments[0]];
  EXPECT_EQ(fmt::format("{} {}{} {}", x.name, x.dtype, x.shape, x.lod_levels), "x int64[-1, 1] 1");
}

TEST_F(ProgramGraphTest, GivesEachWriteItsOwnValue) {
  Step("x", "x");
  Step("x", "x");
  const Graph graph = Read("x");
  const std::vector<Node>& nodes = graph.main.nodes;

  ASSERT_EQ(nodes.size(), 2);
  EXPECT_EQ(graph.values.size(), 3);
  EXPECT_EQ(nodes[0].inputs.Single("X"), graph.main.arguments[0]);
  EXPECT_EQ(nodes[1].inputs.Single("X"), nodes[0].outputs.Single("Out"));
  EXPECT_EQ(graph.main.results[0], nodes[1].outputs.Single("Out"));
}

TEST_F(ProgramGraphTest, ConvertsAttributesAndDropsBookkeeping) {
  const std::string one = IntegerField(1, 2) + IntegerField(3, 1);
  const std::string tenth = IntegerField(1, 3) + DoubleField(4, 0.1);
  const auto typed = [](int type, const std::string& fields) {
    return Encoded{IntegerField(2, type) + fields};
  };
  Step("x", "y",
       {{"bool", true},
        {"int", -3},
        {"long", int64_t{1} << 40},
        {"float", 0.5},
        {"string", "\xff"},
        {"ints", std::vector<int64_t>{1, -1}},
        {"floats", std::vector<double>{}},
        {"packed", typed(3, BytesField(6, "\x04\x05"))},
        {"strings", typed(5, BytesField(8, "a"))},
        {"bools", typed(7, IntegerField(11, 1) + IntegerField(11, 0))},
        {"longs", typed(11, IntegerField(15, -7))},
        {"doubles", typed(12, DoubleField(16, 0.1))},
        {"double", typed(15, DoubleField(19, 0.1))},
        {"scalar", typed(16, BytesField(20, one))},
        {"scalars", typed(17, BytesField(21, one) + BytesField(21, tenth))},
        {"op_role", 0},
        {"op_callstack", "..."},
        {"@ENABLE_CACHE", true},
        {"shape", ProgramEncoder::VariableName{"x"}},
        {"sizes", typed(14, BytesField(18, "x") + BytesField(18, "x"))}});
  const Graph graph = Read("y");
  const Node& node = graph.main.nodes.at(0);

  const std::map<std::string, Attribute> expected = {{"bool", true},
                                                     {"int", -3},
                                                     {"long", int64_t{1} << 40},
                                                     {"float", 0.5},
                                                     {"string", "\xff"},
                                                     {"ints", std::vector<int64_t>{1, -1}},
                                                     {"floats", std::vector<double>{}},
                                                     {"packed", std::vector<int64_t>{4, 5}},
                                                     {"strings", std::vector<std::string>{"a"}},
                                                     {"bools", std::vector<int64_t>{1, 0}},
                                                     {"longs", std::vector<int64_t>{-7}},
                                                     {"doubles", std::vector<double>{0.1}},
                                                     {"double", 0.1},
                                                     {"scalar", 1},
                                                     {"scalars", std::vector<double>{1, 0.1}}};
  EXPECT_TRUE(std::ranges::equal(node.attributes, expected));
  EXPECT_EQ(node.inputs.Single("shape"), graph.main.arguments[0]);
  EXPECT_EQ(node.inputs["sizes"].size(), 2);
}

TEST_F(ProgramGraphTest, CarriesOuterWritesThroughNestedBodies) {
  Step("x", "sum");
  writer_.BeginBody();
  Step("x", "local");
  writer_.BeginBody();
  writer_.Op("add", {{"X", {"sum"}}, {"Y", {"local"}}}, {{"Out", {"sum"}}});
  EndLoop("sum");
  EndLoop("sum");
  const Graph graph = Read("sum");

  const Node& outer = graph.main.nodes.at(1);
  const Block& outer_body = outer.blocks.at(0);
  const Node& inner = outer_body.nodes.at(1);
  const Block& inner_body = inner.blocks.at(0);
  const Node& add = inner_body.nodes.at(0);
  EXPECT_THAT(outer.inputs[kCarriedSlot], ElementsAre(graph.main.nodes[0].outputs.Single("Out")));
  EXPECT_THAT(inner.inputs[kCarriedSlot], ElementsAreArray(outer_body.arguments));
  EXPECT_THAT(add.inputs["X"], ElementsAreArray(inner_body.arguments));
  EXPECT_EQ(add.inputs.Single("Y"), outer_body.nodes[0].outputs.Single("Out"));
  EXPECT_EQ(outer_body.nodes[0].inputs.Single("X"), graph.main.arguments[0]);
  EXPECT_THAT(add.outputs["Out"], ElementsAreArray(inner_body.results));
  EXPECT_THAT(inner.outputs[kCarriedSlot], ElementsAreArray(outer_body.results));
  EXPECT_THAT(outer.outputs[kCarriedSlot], ElementsAreArray(graph.main.results));
  EXPECT_TRUE(outer.outputs["Out"].empty());
  EXPECT_FALSE(outer.attributes.Has("sub_block"));
}

TEST_F(ProgramGraphTest, LetsOneOfTwoBodiesWriteAVariableFirst) {
  writer_.Variable("y", DataType::kFloat32, {1});
  writer_.BeginBody();
  Step("x", "y");
  const ProgramEncoder::Body first = writer_.EndBody();
  writer_.BeginBody();
  const ProgramEncoder::Body second = writer_.EndBody();
  writer_.Op("branch", {}, {{"Out", {"y"}}}, {{"a", first}, {"b", second}});
  const Graph graph = Read("y");

  const Node& branch = graph.main.nodes.at(0);
  ASSERT_EQ(branch.blocks.size(), 2);
  EXPECT_EQ(branch.inputs[kCarriedSlot].size(), 1);
  EXPECT_THAT(branch.blocks[0].nodes.at(0).outputs["Out"],
              ElementsAreArray(branch.blocks[0].results));
  EXPECT_EQ(branch.blocks[1].results, branch.blocks[1].arguments);
  EXPECT_THAT(branch.outputs[kCarriedSlot], ElementsAreArray(graph.main.results));
}

TEST_F(ProgramGraphTest, ChainsWritesToATensorArrayThatStartsEmpty) {
  writer_.TensorArray("array");
  Step("x", "array");
  Step("x", "array");
  const Graph graph = Read("x");
  const std::vector<Node>& nodes = graph.main.nodes;

  EXPECT_EQ(graph.values.at(nodes.at(0).inputs.Single(kPreviousSlot)).kind,
            ValueKind::kTensorArray);
  EXPECT_EQ(nodes.at(1).inputs.Single(kPreviousSlot), nodes[0].outputs.Single("Out"));
}

TEST_F(ProgramGraphTest, RefusesAVariableThatNothingHasWritten) {
  writer_.Variable("blank", DataType::kFloat32, {1});
  writer_.BeginBody();
  Step("blank", "blank");
  EndLoop("blank");
  EXPECT_THAT(ReadError(Save("x")), Mentions("inference.pdmodel: loop: step: it reads blank"));
}

TEST_F(ProgramGraphTest, HidesABodysOwnVariables) {
  writer_.BeginBody();
  Step("x", "local");
  EndLoop("x");
  EXPECT_THAT(ReadError(Save("local")), Mentions("local is not declared"));
}

TEST_F(ProgramGraphTest, RefusesACycleOfBlocks) {
  writer_.BeginBody();
  Step("x", "x", {{"sub_block", ProgramEncoder::Body{1}}});
  EndLoop("x");
  EXPECT_THAT(ReadError(Save("x")), Mentions("block 1 is nested in itself"));
}

TEST_F(ProgramGraphTest, RefusesABlockThatDoesNotExist) {
  Step("x", "x", {{"sub_block", ProgramEncoder::Body{7}}});
  EXPECT_THAT(ReadError(Save("x")), Mentions("block 7"));
}

TEST_F(ProgramGraphTest, BoundsTheDepthOfBlocks) {
  constexpr int kDepth = 1000;
  for (int i = 0; i < kDepth; ++i) writer_.BeginBody();
  for (int i = 0; i < kDepth; ++i) EndLoop("x");
  EXPECT_THAT(ReadError(Save("x")), Mentions("nested 33 deep", "nesting of 32"));
}

TEST_F(ProgramGraphTest, NeedsOneFetchForEachColumn) {
  EXPECT_THAT(ReadError(writer_.Save(folder_.path())), Mentions("no fetch"));
  writer_.Op("fetch", {{"X", {"x"}}}, {{"Out", {"fetch"}}}, {{"col", 0}});
  EXPECT_THAT(ReadError(Save("x")), Mentions("fetch: col 0 is taken twice"));
}

TEST_F(ProgramGraphTest, ReadsOrRefusesADamagedProgramInSilence) {
  writer_.BeginBody();
  Step("x", "x", {{"axes", std::vector<int64_t>{1, 2}}});
  EndLoop("x");
  Save("x");
  const std::string program = writer_.Program();
  const auto read = [&](const std::string& bytes) {
    WriteFile(folder_ / "inference.pdmodel", bytes);
    return ReadError(folder_.path());
  };

  testing::internal::CaptureStderr();
  for (const std::string& bytes : {std::string(), std::string("text"), program.substr(0, 99)}) {
    EXPECT_THAT(read(bytes), Mentions("inference.pdmodel: it is not a Paddle program"));
  }
  for (size_t i = 0; i < program.size(); ++i) {
    for (const int bit : {0x01, 0x80}) {
      std::string damaged = program;
      damaged[i] = static_cast<char>(damaged[i] ^ bit);
      EXPECT_THAT(read(damaged), testing::AnyOf("accepted", Mentions(folder_.path())));
    }
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

}  // namespace
}  // namespace scull::test
