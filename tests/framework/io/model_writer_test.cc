#include <set>

#include "paddle/fluid/framework/io/model_reader.h"
#include "paddle/fluid/framework/io/model_writer.h"
#include "paddle/fluid/framework/io/tensor_writer.h"
#include "tests/framework/io/pir_writer.h"
#include "tests/harness/device.h"
#include "tests/inference/tagger.h"

namespace scull::test {
namespace {

namespace fs = std::filesystem;

using Names = std::set<std::string>;

Names Listing(const TemporaryFolder& folder) {
  Names names;
  for (const auto& entry : fs::directory_iterator(folder.path())) {
    names.insert(entry.path().filename());
  }
  return names;
}

// Saves the model over itself, twice, and expects the same bits each time.
void ExpectRoundTrip(const std::string& folder, const std::vector<TensorMap>& calls) {
  const Model original(folder);
  for (int save = 0; save < 2; ++save) {
    WriteModel(ReadModel(folder), folder);
    const Model saved(folder);
    for (const TensorMap& inputs : calls) ExpectSame(saved.Run(inputs), original.Run(inputs), 0);
  }
}

Tensor One(float value) { return TensorOf<float>({1}, {value}); }

TEST(WriteModel, TakesThePlaceOfAModelInAnyLayout) {
  for (const FileLayout layout :
       {FileLayout::kSeparate, FileLayout::kCombined, FileLayout::kPrefix}) {
    const TemporaryFolder folder;
    WriteFile(folder / "notes.txt", "mine");
    ExpectRoundTrip(Tagger().Save(folder.path(), layout), {{{"words", Sentences({3, 1, 4})}}});
    const std::string stem = layout == FileLayout::kPrefix ? "inference" : "model";
    EXPECT_EQ(Listing(folder), (Names{stem + ".pdmodel", stem + ".pdiparams", "notes.txt"}));
  }
}

TEST(WriteModel, KeepsFilesThatOnlyLookLikeAModel) {
  const TemporaryFolder source;
  const TemporaryFolder folder;
  WriteFile(folder / "map.json", R"({"regions": []})");
  WriteModel(ReadModel(Tagger().Save(source.path())), folder.path());
  EXPECT_EQ(Listing(folder), (Names{"map.json", "model.pdiparams", "model.pdmodel"}));
}

TEST(WriteModel, LoopsOverwriteVariablesAndFillArrays) {
  ProgramEncoder writer;
  writer.Input("x", DataType::kFloat32, {1});
  writer.Parameter("../limit", One(20));
  writer.TensorArray("seen");
  writer.Variable("first", DataType::kInt64, {1});
  writer.Op("fill_constant", {}, {{"Out", {"first"}}},
            {{"shape", std::vector<int64_t>{1}}, {"dtype", int64_t{3}}});
  const auto step = [&] {
    writer.Op("write_to_array", {{"X", {"x"}}, {"I", {"first"}}}, {{"Out", {"seen"}}});
    writer.Op("scale", {{"X", {"x"}}}, {{"Out", {"x"}}}, {{"scale", 2.0}});
    writer.Op("less_than", {{"X", {"x"}}, {"Y", {"../limit"}}}, {{"Out", {"more"}}});
  };
  step();
  writer.BeginBody();
  step();
  writer.Op("while", {{"Condition", {"more"}}}, {}, {{"sub_block", writer.EndBody()}});
  writer.Op("read_from_array", {{"X", {"seen"}}, {"I", {"first"}}}, {{"Out", {"half"}}});
  writer.Output("half");
  writer.Output("x");
  const TemporaryFolder folder;
  ExpectRoundTrip(writer.Save(folder.path()), {{{"x", One(1)}}, {{"x", One(50)}}});
}

// While a < limit: a, b = b, (a < 3 ? a + b : 2 b).
TEST(WriteModel, PirLoopsAndBranchesBecomeLoops) {
  using namespace pir;  // NOLINT(google-build-using-namespace)
  const auto less = [](int x, int y, int id) {
    return Op("1.less_than", {x, y}, {Result(id, TensorType("bool"))});
  };
  const std::string branch =
      Op("1.if", {8}, {Result(9)}, {},
         {Region({Op("1.add", {-1, -2}, {Result(10)}), Yield({10})}),
          Region({Full(11, "2"), Op("1.scale", {-2, 11}, {Result(12)}), Yield({12})})});
  const std::string body =
      Region({less(-1, 3, 8), branch, less(-2, 1, 13), Yield({13, -2, 9})}, {-1, -2});
  const Texts ops = {Data(1, "limit"),
                     Full(2, "1"),
                     Full(3, "3"),
                     less(2, 1, 4),
                     Op("1.while", {4, 2, 2}, {Result(5), Result(6)}, {}, {body}),
                     Op("1.shape64", {5}, {Result(7, TensorType("i64"))}),
                     Fetch(5, 0),
                     Fetch(6, 1),
                     Fetch(6, 2),
                     Fetch(1, 3),
                     Fetch(7, 4)};
  const TemporaryFolder folder;
  ExpectRoundTrip(Save(folder, Program(ops)), {{{"limit", One(10)}}, {{"limit", One(1)}}});
  EXPECT_EQ(Listing(folder), Names{"inference.pdmodel"});

  const TemporaryFolder other;
  const Graph unknown =
      ReadModel(Save(other, Program({Data(1, "x"), Op("1.fft_c2c", {1}, {Result(2)}), Fetch(2)})));
  ExpectError({"fft_c2c has no form"}, [&] { WriteModel(unknown, folder.path()); });
}

TEST(WriteModel, KeepsTypesAttributesAndTheVersion) {
  Graph graph = {.output_names = {"y"}, .version = 1'008'005};
  const ValueId first = graph.Add({.name = "w", .constant = TensorOf<int8_t>({2}, {-127, 5})});
  const ValueId second = graph.Add({.name = "w", .constant = One(3)});
  const ValueId out = graph.Add({.dtype = DataType::kFloat64, .shape = {-1, 2}, .lod_levels = 2});
  Node node = {"custom", "custom", {{"X", {first, second}}}, {{"Out", {out}}}};
  node.attributes.Set("wide", int64_t{1} << 40);
  node.attributes.Set("tenth", 0.1);
  node.attributes.Set("names", std::vector<std::string>{"a", "b"});
  graph.main = {.nodes = {node}, .results = {out}};
  const TemporaryFolder folder;
  WriteModel(graph, folder.path());

  const Graph read = ReadModel(folder.path());
  const Node& saved = read.main.nodes.at(0);
  EXPECT_EQ(read.version, graph.version);
  EXPECT_TRUE(std::equal(saved.attributes.begin(), saved.attributes.end(), node.attributes.begin(),
                         node.attributes.end()));
  EXPECT_EQ(read.values[saved.inputs["X"][0]].constant.values<int8_t>()[0], -127);
  EXPECT_EQ(read.values[saved.inputs["X"][1]].constant.values<float>()[0], 3);
  EXPECT_EQ(read.values[read.main.results[0]].lod_levels, 2);
  EXPECT_EQ(read.values[read.main.results[0]].shape, (Shape{-1, 2}));
}

TEST(WriteModel, KeepsAGradientOperatorThatItWouldNotRun) {
  ProgramEncoder writer;
  writer.Input("x", DataType::kFloat32, {1});
  writer.Op("relu_grad", {{"Out", {"x"}}, {"Out@GRAD", {"x"}}}, {{"X@GRAD", {"y"}}});
  writer.Output("y");
  const TemporaryFolder folder;
  WriteModel(ReadModel(writer.Save(folder.path())), folder.path());
  const Graph graph = ReadModel(folder.path());
  EXPECT_EQ(graph.main.nodes.at(0).source_type, "relu_grad");
  EXPECT_EQ(graph.main.nodes.at(0).type, "paddle.relu_grad");
}

TEST(WriteTensor, PacksRowsThatLieApart) {
  const TemporaryFolder folder;
  io::OutputFile file(folder / "record");
  io::WriteTensor(file, TensorOf<float>({2, 2}, {1, 2, 3, 4}).Columns(1, 1).WithLod({{0, 0, 2}}));
  file.Close();
  EXPECT_EQ(ReadFile(folder / "record"),
            TensorRecord(TensorOf<float>({2, 1}, {2, 4}).WithLod({{0, 0, 2}})));
}

}  // namespace
}  // namespace scull::test
