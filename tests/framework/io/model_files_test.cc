#include <filesystem>

#include "tests/framework/io/program_encoder.h"
#include "tests/framework/io/read_error.h"

namespace scull::test {
namespace {

namespace fs = std::filesystem;

// Byte order puts w_10 before w_2, and an upper-case name before both.
const std::map<std::string, float> kWeights = {{"w_2", 2}, {"w_10", 10}, {"Z/bias", -1}};

ProgramEncoder WithWeights(const std::map<std::string, float>& weights) {
  ProgramEncoder writer;
  writer.Input("x", DataType::kFloat32, {-1});
  for (const auto& [name, value] : weights) writer.Parameter(name, TensorOf<float>({1}, {value}));
  writer.Output("x");
  return writer;
}

std::map<std::string, float> ReadWeights(const std::string& path) {
  std::map<std::string, float> weights;
  for (const Value& value : ReadModel(path).values) {
    if (value.constant.defined()) weights[value.name] = value.constant.values<float>()[0];
  }
  return weights;
}

class ModelFilesTest : public testing::Test {
 protected:
  std::string Save(FileLayout layout) { return WithWeights(kWeights).Save(folder_.path(), layout); }

  const TemporaryFolder folder_;
};

TEST_F(ModelFilesTest, ReadsAFilePerParameter) {
  EXPECT_EQ(ReadWeights(Save(FileLayout::kSeparate)), kWeights);
  EXPECT_EQ(ReadWeights(folder_ / "__model__"), kWeights);
}

TEST_F(ModelFilesTest, ReadsACombinedFileOfAnyName) {
  EXPECT_EQ(ReadWeights(Save(FileLayout::kCombined)), kWeights);
  fs::rename(folder_ / "__params__", folder_ / "params");
  EXPECT_EQ(ReadWeights(folder_.path()), kWeights);

  fs::rename(folder_ / "params", folder_ / "net.weights");
  fs::rename(folder_ / "__model__", folder_ / "net.graph");
  WriteFile(folder_ / "README", "\nNot a part of the model.");
  EXPECT_EQ(ReadWeights(folder_.path()), kWeights);
  EXPECT_EQ(ReadWeights(folder_ / "net.graph"), kWeights);

  fs::copy(folder_ / "net.weights", folder_ / "old.weights");
  EXPECT_THAT(ReadError(folder_.path()), Mentions("net.weights, old.weights"));
}

TEST_F(ModelFilesTest, TakesAFolderAFileOrAPrefix) {
  Save(FileLayout::kPrefix);
  WriteFile(folder_ / "config.json", "{}");
  for (const char* name : {"", "inference", "inference.pdmodel"}) {
    EXPECT_EQ(ReadWeights(folder_ / name), kWeights) << name;
  }
}

TEST_F(ModelFilesTest, NeedsNoWeightsFileWithoutParameters) {
  EXPECT_TRUE(ReadWeights(WithWeights({}).Save(folder_ / "a", FileLayout::kPrefix)).empty());
  EXPECT_TRUE(ReadWeights(WithWeights({}).Save(folder_ / "b", FileLayout::kCombined)).empty());
}

TEST_F(ModelFilesTest, DoesNotTakeAParameterForTheCombinedFile) {
  const std::map<std::string, float> weights = {{"params", 1}, {"w", 2}};
  EXPECT_EQ(ReadWeights(WithWeights(weights).Save(folder_.path(), FileLayout::kSeparate)), weights);
}

TEST_F(ModelFilesTest, ListsSeveralModels) {
  Save(FileLayout::kPrefix);
  fs::copy(folder_ / "inference.pdmodel", folder_ / "other.pdmodel");
  EXPECT_THAT(ReadError(folder_.path()), Mentions("several", "inference.pdmodel, other.pdmodel"));
}

TEST_F(ModelFilesTest, ReadsPirUnlessAProgramDescIsBesideIt) {
  WriteFile(folder_ / "config.json", "{}");
  WriteFile(folder_ / "inference.json", R"({"base_code":{"magic":"pir"}})");
  for (const char* name : {"", "inference", "inference.json"}) {
    EXPECT_THAT(ReadError(folder_ / name), Mentions("inference.json", "\"program\" is missing"));
  }
  EXPECT_EQ(ReadWeights(Save(FileLayout::kPrefix)), kWeights);
}

TEST_F(ModelFilesTest, NamesWhatIsMissing) {
  EXPECT_THAT(ReadError(folder_ / "absent"), Mentions("cannot find", folder_ / "absent"));
  EXPECT_THAT(ReadError(folder_.path()), Mentions(folder_.path(), "holds no model"));

  for (const auto& [layout, file] :
       {std::pair(FileLayout::kSeparate, "w_2"), std::pair(FileLayout::kCombined, "__params__"),
        std::pair(FileLayout::kPrefix, "inference.pdiparams")}) {
    const TemporaryFolder model;
    WithWeights(kWeights).Save(model.path(), layout);
    fs::remove(model / file);
    EXPECT_THAT(ReadError(model.path()), Mentions(model / file));
  }
}

TEST_F(ModelFilesTest, KeepsNamesInsideTheFolder) {
  const std::string record = TensorRecord(TensorOf<float>({1}, {1}));
  WriteFile(folder_ / "outside", record);
  WriteFile(folder_ / "model/w", record);
  for (const std::string& name :
       {std::string("../outside"), folder_ / "outside", std::string("w\0x", 3), std::string()}) {
    WriteFile(folder_ / "model/__model__", WithWeights({{"w", 1}, {name, 1}}).Program());
    EXPECT_THAT(ReadError(folder_ / "model"), Mentions("inside the model's folder")) << name;
  }
}

TEST_F(ModelFilesTest, TakesPathsAsPeopleTypeThem) {
  const std::string folder = WithWeights(kWeights).Save(folder_ / "my 模型 v1.2");
  WriteFile(folder + "/._inference.pdmodel", "what macOS puts into an archive");
  fs::create_directory(folder + "/inference");  // checkpoints, say
  for (const char* rest : {"", "/", "//", "/.", "/inference", "/inference/", "/inference.pdmodel/",
                           "/inference.pdiparams"}) {
    EXPECT_EQ(ReadWeights(folder + rest), kWeights) << rest;
  }
}

TEST_F(ModelFilesTest, ListsTheModelsOneFolderDown) {
  WithWeights(kWeights).Save(folder_ / "det");
  WithWeights(kWeights).Save(folder_ / "rec", FileLayout::kCombined);
  WriteFile(folder_ / "images/cat.png", "");
  EXPECT_THAT(ReadError(folder_.path()), testing::EndsWith("folders in it: det, rec"));
}

TEST_F(ModelFilesTest, NamesAFileForWhatItIs) {
  const std::pair<std::string, std::string> kinds[] = {
      {"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n", "Git LFS"},
      {"\x80\4\x95 and so on", "pickle"},
      {IntegerField(1, 8) + BytesField(2, "exporter") + BytesField(7, "graph"), "ONNX"},
      {"\x1f\x8b\x08 and so on", "archive"},
      {"PK\3\4 and so on", "archive"},
      {std::string(257, 'n') + "ustar" + std::string(250, '\0'), "archive"},
      {"<!DOCTYPE html>", "web page"}};
  for (const auto& [bytes, kind] : kinds) {
    for (const char* name : {"inference.pdmodel", "inference.pdiparams"}) {
      Save(FileLayout::kPrefix);
      WriteFile(folder_ / name, bytes);
      EXPECT_THAT(ReadError(folder_.path()), Mentions(name, kind));
    }
    WriteFile(folder_ / "other/download", bytes);
    EXPECT_THAT(ReadError(folder_ / "other/download"), Mentions("download is", kind));
    EXPECT_THAT(ReadError(folder_ / "other"), Mentions("download is", kind));
  }
}

TEST_F(ModelFilesTest, TellsTrainingWeightsFromThoseForInference) {
  Save(FileLayout::kPrefix);
  fs::remove(folder_ / "inference.pdiparams");
  WriteFile(folder_ / "best.pdparams", "\x80\2}");
  for (const char* name : {"", "best", "best.pdparams"}) {
    EXPECT_THAT(ReadError(folder_ / name), Mentions("best.pdparams is", "paddle.jit.save"));
  }
}

TEST_F(ModelFilesTest, NamesWeightsThatAreNotThisModels) {
  Save(FileLayout::kPrefix);
  const std::string path = folder_ / "inference.pdiparams";
  const std::string whole = ReadFile(path);
  const std::pair<std::string, std::string> faults[] = {
      {"", "0 are left"},
      {whole.substr(0, whole.size() - 1), "cut short: w_2"},
      {whole + "more", "too long: 4 bytes"},
      {TensorRecord(TensorOf<float>({2}, {1, 2})), "[2], but the program declares [1]"}};
  for (const auto& [bytes, message] : faults) {
    WriteFile(path, bytes);
    EXPECT_THAT(ReadError(folder_.path()), Mentions(path, message));
  }
}

}  // namespace
}  // namespace scull::test
