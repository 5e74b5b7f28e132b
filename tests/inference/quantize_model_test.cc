// What Quantize reports, writes and refuses.
#include "paddle/fluid/inference/quantize.h"

#include <cmath>
#include <filesystem>

#include "tests/harness/device.h"
#include "tests/inference/sketch.h"

namespace scull::test {
namespace {

namespace fs = std::filesystem;

class QuantizeModel : public testing::Test {
 protected:
  void ExpectRefusal(const std::string& path, const std::string& words,
                     const QuantizeOptions& options = {}) const {
    ExpectError({words}, [&] { Quantize(path, target_, options); });
    EXPECT_FALSE(fs::exists(target_));
  }

  const TemporaryFolder folder_;
  const std::string source_ = Tagger().Save(folder_ / "models/tagger", FileLayout::kSeparate);
  const std::string target_ = folder_ / "new/int8";
};

TEST_F(QuantizeModel, ReportsSizesAndHowFarOutputsMove) {
  const std::vector<QuantizeSample> samples = {{{{"words", Sentences({30, 9})}}},
                                               {{{"words", Sentences({50}, /*seed=*/2)}}}};
  const QuantizeReport report =
      Quantize(source_, target_, {.exclude = {"head.w"}, .samples = samples});
  ASSERT_EQ(report.parameters.size(), 9);
  EXPECT_EQ(report.parameters.back().name, "table");
  EXPECT_EQ(report.parameters.back().bytes_before, kVocabulary * 12 * 4);
  EXPECT_EQ(report.parameters.back().bytes_after, kVocabulary * (12 + 4));
  EXPECT_EQ(report.bytes_after, fs::file_size(target_ + "/model.pdmodel") +
                                    fs::file_size(target_ + "/model.pdiparams"));
  EXPECT_GT(report.bytes_before, 2 * report.bytes_after);

  double most = 0, errors = 0, squares = 0, equal = 0;
  for (const QuantizeSample& sample : samples) {
    const TensorMap before = Model(source_).Run(sample.inputs);
    const TensorMap after = Model(target_).Run(sample.inputs);
    for (int64_t i = 0; i < before.at("scores").numel(); ++i) {
      const double score = before.at("scores").data<float>()[i];
      const double error = std::abs(after.at("scores").data<float>()[i] - score);
      most = std::max(most, error);
      errors += error * error;
      squares += score * score;
    }
    for (int64_t i = 0; i < before.at("tags").numel(); ++i) {
      equal += before.at("tags").data<int64_t>()[i] == after.at("tags").data<int64_t>()[i] ? 1 : 0;
    }
  }
  ASSERT_EQ(report.outputs.size(), 2);
  EXPECT_EQ(report.outputs[0].max_error, most);
  EXPECT_NEAR(report.outputs[0].relative_error, std::sqrt(errors / squares), 1e-9);
  EXPECT_GT(report.outputs[0].cosine, 0.999);
  EXPECT_LT(report.outputs[0].cosine, 1);
  EXPECT_EQ(report.outputs[1].equal_share, equal / 89);
}

TEST_F(QuantizeModel, NeverWritesOverItsSource) {
  fs::create_directory_symlink(source_, folder_ / "alias");
  // A model of links, whose files lie in the source.
  fs::create_directory(folder_ / "links");
  for (const auto& file : fs::directory_iterator(source_)) {
    fs::create_symlink(file.path(), fs::path(folder_ / "links") / file.path().filename());
  }
  const std::string program = ReadFile(source_ + "/__model__");
  for (const std::string& path :
       {source_, source_ + "/__model__", folder_ / "alias", folder_ / "links"}) {
    for (const std::string& target :
         {path, source_ + "/", source_ + "/table", folder_ / "alias", folder_ / "absent/../alias",
          folder_ / "models", folder_.path()}) {
      ExpectError({"overwrite its source"}, [&] { Quantize(path, target); });
    }
  }
  Quantize(source_, source_ + "/int8");
  EXPECT_EQ(ReadFile(source_ + "/__model__"), program);
  EXPECT_FALSE(fs::exists(source_ + "/model.pdmodel"));
}

TEST_F(QuantizeModel, WritesNothingIfAnythingIsWrong) {
  ExpectRefusal(source_, "no parameter 'tabel'", {.exclude = {"tabel"}});
  ExpectRefusal(source_, "with in.npz: the input 'words' is missing",
                {.samples = {{{}, "in.npz"}}});
  Quantize(source_, folder_ / "once");
  ExpectRefusal(folder_ / "once", "quantised already");

  Sketch net;
  const auto x = net.Input({1, 3});
  ExpectRefusal(net.Fetching({net.Unary("relu", x)}).Save(folder_ / "bare"), "nothing to quantise");
  const auto weight = net.Parameter(TensorOf<float>({3, 1}, {1, INFINITY, 1}));
  const std::string broken = net.Fetching({net.Binary("mul", x, weight)}).Save(folder_ / "broken");
  ExpectRefusal(broken, "the parameter " + weight + ": quantize: the element at row 1, column 0");
  ExpectRefusal(broken, "all its weights are excluded", {.exclude = {weight}});
}

}  // namespace
}  // namespace scull::test
