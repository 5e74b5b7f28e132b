// Files in version 1 of the format, put together as docs/quantization.md describes them.
#include <cmath>

#include "tests/harness/device.h"
#include "tests/inference/tagger.h"

namespace scull::test {
namespace {

// y = x w, and w itself.
struct File {
  ProgramEncoder Writer() const {
    ProgramEncoder writer;
    writer.Input("x", DataType::kFloat32, {-1, 2});
    writer.Parameter("levels", values);
    writer.Parameter("steps", scales);
    writer.Op("scull_dequantize", {{"X", {"levels"}}, {"Scales", {"steps"}}}, {{"Out", {"w"}}},
              {{"format_version", version}, {"layout", layout}});
    writer.Op("mul", {{"X", {"x"}}, {"Y", {"w"}}}, {{"Out", {"y"}}});
    writer.Output("y");
    writer.Output("w");
    return writer;
  }

  Tensor values = TensorOf<int8_t>({2, 3}, {-128, 127, 1, 2, 0, -3});
  Tensor scales = TensorOf<float>({3}, {0.5, 2, 0});
  std::string layout = "columns";
  int64_t version = 1;
};

const Tensor kX = TensorOf<float>({1, 2}, {1, -1});

void ExpectWeight(const File& file, const std::vector<float>& w) {
  const int64_t columns = file.values.dim(1);
  std::vector<float> y(columns);
  for (int64_t j = 0; j < columns; ++j) y[j] = w[j] - w[columns + j];
  for (const bool optimize : {false, true}) {
    ExpectSame(Load(file.Writer(), {.device = kDevice, .optimize = optimize}).Run({{"x", kX}}),
               {{"w", TensorOf({2, columns}, w)}, {"y", TensorOf({1, columns}, y)}}, 1e-4F);
  }
}

TEST(QuantizedFormat, HasThreeLayouts) {
  ExpectWeight({}, {-64, 254, 0, 1, 0, 0});
  ExpectWeight({.scales = TensorOf<float>({2}, {2, 3}), .layout = "rows"},
               {-256, 254, 2, 6, 0, -9});
  ExpectWeight({.values = TensorOf<int8_t>({2, 6}, {1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 4}),
                .scales = TensorOf<float>({6}, {1, 2, 3, 4, 5, 6}),
                .layout = "gru"},
               {1, 2, 3, 4, 2, 4, 6, 8, 15, 18, 20, 24});
}

TEST(QuantizedFormat, RefusesWhatItDoesNotDefine) {
  const std::pair<File, std::string> cases[] = {
      {{.version = 2}, "format version 2, and this scull reads up to version 1"},
      {{.version = 0}, "format_version must be positive"},
      {{.layout = "blocks"}, "'blocks'"},
      {{.layout = "rows"}, "does not fit int8[2, 3]"},
      {{.layout = "gru"}, "does not fit"},
      {{.scales = TensorOf<float>({}, {1})}, "does not fit"},
      {{.scales = TensorOf<float>({3}, {1, NAN, 1})}, "steps holds nan"},
      {{.scales = TensorOf<float>({3}, {1, 1, -1})}, "steps holds -1"},
      {{.scales = TensorOf<double>({3}, {1, 1, 1})}, "Scales must be float32"},
      {{.values = TensorOf<float>({1, 3}, {1, 1, 1})}, "X must be int8"}};
  for (const auto& [file, words] : cases) {
    const ProgramEncoder writer = file.Writer();
    for (const bool optimize : {false, true}) {
      ExpectError({"scull_dequantize", words},
                  [&] { Load(writer, {.device = kDevice, .optimize = optimize}); });
    }
  }
}

TEST(QuantizedFormat, HasGradientsByTheFloatsThatItStandsFor) {
  const Model model = Load(File().Writer(), {.device = kDevice, .differentiate = {"y"}});
  TensorMap got = model.Run({{"x", kX}, {"y@GRAD", TensorOf<float>({1, 3}, {1, 2, 3})}});
  got.erase("w");
  got.erase("y");
  ExpectSame(got,
             {{"x@GRAD", TensorOf<float>({1, 2}, {444, 1})},
              {"w@GRAD", TensorOf<float>({2, 3}, {1, 2, 3, -1, -2, -3})}},
             0);
}

}  // namespace
}  // namespace scull::test
