// Runs the scull program as a user would.
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "tests/framework/io/program_encoder.h"
#include "tools/cli/npy.h"
#include "tools/cli/npz.h"

namespace scull::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// y = 2 * table[ids], and a model with two operators that do not exist.
class CommandTest : public testing::Test {
 protected:
  CommandTest() {
    ProgramEncoder writer;
    writer.Input("ids", DataType::kInt64, {-1, 1}, /*lod_levels=*/1);
    writer.Parameter("table", TensorOf<float>({3, 2}, {0, 1, 2, 3, 4, 5}));
    writer.Op("lookup_table", {{"Ids", {"ids"}}, {"W", {"table"}}}, {{"Out", {"rows"}}});
    writer.Op("scale", {{"X", {"rows"}}}, {{"Out", {"y"}}}, {{"scale", 2.0}});
    writer.Output("y");
    writer.Save(folder_ / "model");

    writer.Op("frobnicate", {{"X", {"y"}}}, {{"Out", {"z"}}});
    writer.Op("transmogrify", {{"X", {"z"}}}, {{"Out", {"\"w\""}}});
    writer.Output("\"w\"");
    writer.Save(folder_ / "exotic");

    WriteInputs({{"ids", ids_.WithLod({{0, 1, 3}})}});
  }

  void WriteInputs(const TensorMap& inputs) { cli::WriteNpz(folder_ / "in.npz", inputs); }

  // Returns what it printed.
  std::string Succeed(const std::string& arguments) {
    EXPECT_EQ(Scull(arguments), 0) << arguments;
    EXPECT_EQ(ReadFile(folder_ / "stderr"), "") << arguments;
    return ReadFile(folder_ / "stdout");
  }

  // It must print one line with all these words on stderr, and leave no output.
  void ExpectFailure(int status, const std::string& arguments,
                     std::initializer_list<std::string> words) {
    SCOPED_TRACE(arguments);
    EXPECT_EQ(Scull(arguments), status);
    const std::string message = ReadFile(folder_ / "stderr");
    EXPECT_THAT(message, testing::MatchesRegex("scull: [^\n]+\n"));
    for (const std::string& word : words) EXPECT_THAT(message, HasSubstr(word));
    EXPECT_EQ(ReadFile(folder_ / "stdout"), "");
    EXPECT_FALSE(std::filesystem::exists(folder_ / "out.npz"));
  }

  const TemporaryFolder folder_;
  const Tensor ids_ = TensorOf<int64_t>({3, 1}, {2, 0, 1});
  const std::string run_ = "run model --inputs=in.npz --outputs=out.npz";

 private:
  int Scull(const std::string& arguments) {
    const std::string line = fmt::format("cd '{}' && '{}' {} >stdout 2>stderr", folder_.path(),
                                         SCULL_COMMAND, arguments);
    const int status = std::system(line.c_str());
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }
};

TEST_F(CommandTest, RunWritesOutputsWithTheirOffsets) {
  for (const char* flags : {"", " --optimize=false", " --threads 3 --isa=portable --device=cpu"}) {
    EXPECT_EQ(Succeed(run_ + flags), "");
    const Tensor y = cli::ReadNpz(folder_ / "out.npz").at("y");
    EXPECT_THAT(y.values<float>(), ElementsAre(8, 10, 0, 2, 4, 6));
    EXPECT_EQ(ToString(y.lod()), "{{0, 1, 3}}");
    std::filesystem::remove(folder_ / "out.npz");
  }
}

TEST_F(CommandTest, RunSummarisesOutputs) {
  EXPECT_EQ(Succeed("run --inputs=in.npz model/inference"),
            "y: float32[3, 2]\n"
            "  offsets {{0, 1, 3}}\n"
            "  values 8 10 0 2 4 6\n"
            "  min 0, max 10, mean 5\n");
}

TEST_F(CommandTest, RunNamesAMissingFile) {
  ExpectFailure(1, "run absent --inputs=in.npz", {"absent"});
  ExpectFailure(1, "run model --inputs=absent.npz", {"absent.npz"});
  ExpectFailure(1, "run model --inputs=in.npz --outputs=absent/out.npz", {"absent/out.npz"});
  std::filesystem::remove(folder_ / "model/inference.pdiparams");
  ExpectFailure(1, run_, {"inference.pdiparams"});
}

TEST_F(CommandTest, RunListsAllUnknownOperators) {
  ExpectFailure(1, "run exotic --inputs=in.npz", {"frobnicate", "transmogrify"});
}

TEST_F(CommandTest, RunNamesABadInput) {
  WriteInputs({{"words", ids_}});
  ExpectFailure(1, run_, {"ids"});
  WriteInputs({{"ids", ids_.Reshape({1, 3}).WithLod({{0, 1}})}});
  ExpectFailure(1, run_, {"[1, 3]"});
  WriteInputs({{"ids", TensorOf<int64_t>({1, 1}, {77}).WithLod({{0, 1}})}});
  ExpectFailure(1, run_, {"lookup_table", "77"});
  WriteInputs({{"ids", ids_}, {"ids@lod0", TensorOf<int64_t>({2}, {0, 9})}});
  ExpectFailure(1, run_, {"ids", "offsets", "9"});
}

TEST_F(CommandTest, RunTakesOtherWidthsAndArraysWithoutNames) {
  ProgramEncoder writer;
  writer.Input("x", DataType::kFloat32, {-1});
  writer.Op("scale", {{"X", {"x"}}}, {{"Out", {"y"}}}, {{"scale", 2.0}});
  writer.Output("y");
  writer.Save(folder_ / "双 倍");
  const Tensor x = TensorOf<double>({2}, {0.5, 3});
  WriteInputs({{"arr_0", x}});
  WriteFile(folder_ / "x.npy",
            cli::NpyHeader(x).append(reinterpret_cast<const char*>(x.raw_data()), x.bytes()));
  for (const std::string file : {"in.npz", "x.npy"}) {
    EXPECT_THAT(Succeed("run '双 倍/' --inputs=" + file), HasSubstr("float32[2]\n  values 1 6\n"));
  }
  WriteInputs({{"x", TensorOf<double>({1}, {1e300})}});
  ExpectFailure(1, "run '双 倍' --inputs=in.npz", {"'x' holds 1e+300", "float32"});

  WriteInputs({{"ids", TensorOf<int32_t>({1, 1}, {2}).WithLod({{0, 1}})}});
  EXPECT_THAT(Succeed("run model --inputs=in.npz"), HasSubstr("values 8 10\n"));
}

TEST_F(CommandTest, NamesStayText) {
  const std::string name("\"];\\N&lt;\n\x1b\xff\0词", 16);
  ProgramEncoder writer;
  writer.Input("x", DataType::kFloat32, {1});
  writer.Op("relu", {{"X", {"x"}}}, {{"Out", {name}}});
  writer.Output(name);
  writer.Save(folder_ / "odd");
  const std::string shown = R"("];\N&lt;\x0a\x1b\xff\x00词)";
  EXPECT_THAT(Succeed("inspect odd"), HasSubstr(shown));
  EXPECT_THAT(Succeed("inspect odd --dot"),
              HasSubstr(R"([label="\"];\\N&amp;lt;\\x0a\\x1b\\xff\\x00词", )"));
  const std::string in_json = std::string(name).replace(name.find('\xff'), 1, "\uFFFD");
  EXPECT_EQ(json::parse(Succeed("inspect odd --json"))["outputs"][0]["name"], in_json);
  Succeed("bench odd --seconds=0 --trace=t.json");
  EXPECT_EQ(json::parse(ReadFile(folder_ / "t.json"))["traceEvents"][0]["name"],
            "relu (output " + in_json + ")");

  writer.Op(name, {{"X", {"x"}}}, {{"Out", {"z"}}});
  writer.Output("z");
  writer.Save(folder_ / "odd");
  ExpectFailure(1, "bench odd", {shown});
}

TEST_F(CommandTest, NamesOfInputsAndWeightsStayText) {
  ProgramEncoder writer;
  writer.Input("x\n", DataType::kFloat32, {1, 8});
  writer.Parameter("w\n", TensorOf<float>({8, 1}, {1, 2, 3, 4, 5, 6, 7, 8}));
  writer.Op("mul", {{"X", {"x\n"}}, {"Y", {"w\n"}}}, {{"Out", {"y\n"}}});
  writer.Output("y\n");
  writer.Save(folder_ / "odd");
  ExpectFailure(2, "run odd", {R"(x\x0a)"});
  EXPECT_THAT(Succeed("bench odd --seconds=0"), HasSubstr(R"(x\x0a)"));
  WriteInputs({{"arr_0", TensorOf<float>({1, 8}, {1, 2, 3, 4, 5, 6, 7, 8})}});
  EXPECT_THAT(Succeed("quantize odd --save=int8 --inputs=in.npz"),
              testing::AllOf(HasSubstr(R"(w\x0a)"), HasSubstr(R"(y\x0a)")));
}

TEST_F(CommandTest, BenchReportsTimesAndMemory) {
  const json report = json::parse(Succeed("bench model --inputs=in.npz --seconds=0.05 --json"));
  for (const char* key : {"load_ms", "first_ms", "median_ms", "min_ms", "runs", "peak_rss_mb"}) {
    EXPECT_GT(report.at(key).get<double>(), 0) << key;
  }
  EXPECT_LE(report["min_ms"], report["median_ms"]);
}

TEST_F(CommandTest, BenchMakesUpInputsAndProfiles) {
  const std::string text = Succeed("bench model --seconds=0 --profile");
  EXPECT_THAT(text, HasSubstr("made-up inputs, ids int64[32, 1]"));
  EXPECT_THAT(text, HasSubstr("lookup_table"));
  EXPECT_THAT(text, HasSubstr("GFLOP/s"));
}

TEST_F(CommandTest, BenchCountsAFolderAsOneRun) {
  std::filesystem::create_directory(folder_ / "batches");
  ExpectFailure(1, "bench model --inputs=batches", {"batches", "no .npz"});
  for (const char* name : {"batches/a.npz", "batches/b.npz"}) {
    std::filesystem::copy(folder_ / "in.npz", folder_ / name);
  }
  const json report = json::parse(Succeed(
      "bench model --inputs=batches --seconds=0 --optimize=false --json --profile --trace=t.json"));
  EXPECT_EQ(report["runs"], 1);
  EXPECT_EQ(report["profile"][0]["calls"], 2);
  const json& slowest = report["profile"][0];
  EXPECT_THAT(slowest["name"].get<std::string>(), HasSubstr(slowest["type"].get<std::string>()));
  EXPECT_NEAR(slowest["gb_s_percent"].get<double>(),
              100 * slowest["gb_s"].get<double>() / report["peak"]["gb_s"].get<double>(), 1e-6);

  const json events = json::parse(ReadFile(folder_ / "t.json")).at("traceEvents");
  ASSERT_EQ(events.size(), 4);
  EXPECT_THAT(events[0]["name"].get<std::string>(), HasSubstr("lookup_table"));
  EXPECT_LT(events[0]["ts"], events[3]["ts"]);
}

TEST_F(CommandTest, InspectWorksOnAModelThatCannotRun) {
  const std::string text = Succeed("inspect exotic");
  EXPECT_THAT(text, HasSubstr("Inputs\n  ids: int64[-1, 1], LoD levels 1\n"));
  EXPECT_THAT(text, HasSubstr("Unsupported operators:\n  frobnicate\n  transmogrify\n"));
  EXPECT_THAT(Succeed("inspect model"), HasSubstr("Unsupported operators: none"));

  const json report = json::parse(Succeed("inspect exotic --json"));
  EXPECT_EQ(report["outputs"][1]["name"], "\"w\"");
  EXPECT_EQ(report["parameters"][0]["shape"], json({3, 2}));
  EXPECT_EQ(report["parameter_bytes"], 24);
  EXPECT_EQ(report["operators"]["scale"], 1);
  EXPECT_EQ(report["unsupported"], json::array({"frobnicate", "transmogrify"}));
}

TEST_F(CommandTest, InspectListsTheOperatorsToBuildWithAndWithoutFusion) {
  ProgramEncoder writer;
  writer.Input("x", DataType::kFloat32, {-1, 2});
  writer.Parameter("w", TensorOf<float>({2, 2}, {0, 1, 2, 3}));
  writer.Parameter("b", TensorOf<float>({2}, {4, 5}));
  writer.Op("mul", {{"X", {"x"}}, {"Y", {"w"}}}, {{"Out", {"product"}}});
  writer.Op("elementwise_add", {{"X", {"product"}}, {"Y", {"b"}}}, {{"Out", {"logits"}}});
  writer.Op("softmax", {{"X", {"logits"}}}, {{"Out", {"y"}}});
  writer.Output("y");
  writer.Save(folder_ / "classifier");

  // fc is in neither graph, but fc_softmax is made from it.
  const json report = json::parse(Succeed("inspect classifier --json"));
  EXPECT_EQ(report["fused_operators"], json({{"fc_softmax", 1}}));
  EXPECT_EQ(report["scull_ops"], "elementwise_add;fc;fc_softmax;mul;softmax");
}

TEST_F(CommandTest, InspectDrawsTheGraph) {
  const std::string dot = Succeed("inspect exotic --dot --optimize=false");
  EXPECT_THAT(dot, testing::StartsWith("digraph"));
  EXPECT_THAT(dot, HasSubstr(R"(v3 [label="frobnicate", shape=box, color=red])"));
  EXPECT_THAT(dot, HasSubstr(R"(label="\"w\"")"));
  EXPECT_THAT(dot, HasSubstr("v2 -> v3;"));
}

TEST_F(CommandTest, InfoDescribesTheBuild) {
  const std::string text = Succeed("info --threads=3 --isa=portable");
  for (const char* line : {"version +[0-9]", "instruction set +portable", "threads +3\n",
                           "gpu back end", "OpenBLAS"}) {
    EXPECT_THAT(text, testing::ContainsRegex(line));
  }
}

TEST_F(CommandTest, HelpListsOnlyACommandsOwnFlags) {
  for (const std::string name : {"run", "bench", "inspect", "train", "quantize", "info"}) {
    EXPECT_THAT(Succeed("--help"), HasSubstr("  " + name));
    EXPECT_THAT(Succeed(name + " --help"), testing::StartsWith("Usage: scull " + name));
  }
  const std::string help = Succeed("run --help");
  EXPECT_THAT(help, HasSubstr("--outputs"));
  EXPECT_THAT(help, Not(HasSubstr("--seconds")));
  EXPECT_THAT(help, Not(HasSubstr("--flagfile")));
}

TEST_F(CommandTest, ABadCommandLineExitsWithTwo) {
  ExpectFailure(2, "", {"command"});
  ExpectFailure(2, "walk", {"walk"});
  ExpectFailure(2, "run", {"MODEL"});
  ExpectFailure(2, "run model", {"--inputs"});
  ExpectFailure(2, "info model", {"model"});
  ExpectFailure(2, "inspect model --json --dot", {"--json", "--dot"});
  ExpectFailure(2, "bench model --seconds=-1", {"--seconds"});
  for (const auto& [flag, word] :
       std::map<std::string, std::string>{{"--seconds=1", "--seconds"},
                                          {"--flagfile=in.npz", "--flagfile"},
                                          {"--threads", "needs a value"},
                                          {"--threads=many", "many"},
                                          {"--threads=-1", "--threads"},
                                          {"--optimize=perhaps", "perhaps"},
                                          {"--device=abacus", "abacus"},
                                          {"--isa=mmx", "mmx"},
                                          {"--disable_passes=polish", "polish"}}) {
    ExpectFailure(2, fmt::format("{} {}", run_, flag), {word});
  }
}

}  // namespace
}  // namespace scull::test
