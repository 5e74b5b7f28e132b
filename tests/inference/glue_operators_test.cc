#include <gmock/gmock.h>

#include "paddle/fluid/inference/model.h"
#include "tests/framework/io/model_writer.h"
#include "tests/harness/device.h"

namespace scull::test {
namespace {

using testing::ElementsAre;

#ifdef SCULL_TEST_GPU
constexpr Place kDevice = Place::Gpu();
#else
constexpr Place kDevice = Place::Cpu();
#endif

constexpr int64_t kInt64Code = 3;

Model Load(const ModelWriter& writer) {
  const TemporaryFolder folder;
  return Model(writer.Save(folder.path()), {.device = kDevice});
}

TEST(GlueOperators, SteerALoop) {
  ModelWriter writer;
  writer.Input("step", DataType::kInt64, {1});
  writer.Input("live", DataType::kFloat32, {-1});
  writer.Op("fill_constant", {}, {{"Out", {"limit"}}},
            {{"dtype", kInt64Code}, {"shape", std::vector<int64_t>{1}}, {"value", 3.0}});
  writer.Op("increment", {{"X", {"step"}}}, {{"Out", {"next"}}});
  writer.Op("less_than", {{"X", {"next"}}, {"Y", {"limit"}}}, {{"Out", {"early"}}});
  writer.Op("is_empty", {{"X", {"live"}}}, {{"Out", {"ended"}}});
  writer.Op("logical_not", {{"X", {"ended"}}}, {{"Out", {"open"}}});
  writer.Op("logical_and", {{"X", {"early"}}, {"Y", {"open"}}}, {{"Out", {"again"}}});
  writer.Output("again");
  const Model model = Load(writer);
  const auto again = [&](int64_t step, int64_t live) {
    const TensorMap inputs = {{"step", TensorOf<int64_t>({1}, {step})},
                              {"live", TensorOf({live}, std::vector<float>(live))}};
    return model.Run(inputs).at("again").data<bool>()[0];
  };
  EXPECT_TRUE(again(1, 2));
  EXPECT_FALSE(again(2, 2));
  EXPECT_FALSE(again(1, 0));
}

TEST(GlueOperators, TakeShapesFromTensors) {
  ModelWriter writer;
  writer.Input("filled", DataType::kInt32, {2});
  writer.Input("reshaped", DataType::kInt64, {3});
  writer.Op("fill_constant", {{"ShapeTensor", {"filled"}}}, {{"Out", {"x"}}},
            {{"dtype", kInt64Code}, {"str_value", std::string("9007199254740993")}});
  writer.Op("reshape2", {{"X", {"x"}}, {"Shape", {"reshaped"}}}, {{"Out", {"y"}}});
  writer.Output("y");
  const Model model = Load(writer);
  const auto run = [&](const std::vector<int64_t>& shape) {
    return model
        .Run({{"filled", TensorOf<int32_t>({2}, {1, 2})}, {"reshaped", TensorOf({3}, shape)}})
        .at("y");
  };
  const Tensor y = run({0, 1, -1});
  EXPECT_EQ(ToString(y), "int64[1, 1, 2]");
  EXPECT_THAT(y.values<int64_t>(), ElementsAre(9007199254740993, 9007199254740993));
  ExpectError({"cannot reshape int64[1, 2] to [-1, 1, -1]"}, [&] { run({-1, 1, -1}); });
  ExpectError({"cannot reshape"}, [&] { run({int64_t{1} << 62, 4, -1}); });
}

}  // namespace
}  // namespace scull::test
