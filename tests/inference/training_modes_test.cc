// Operators without is_test, and what the passes do with them.
#include <algorithm>
#include <numeric>

#include "tests/harness/device.h"
#include "tests/inference/optimized.h"

namespace scull::test {
namespace {

std::vector<float> ValuesOf(const Tensor& tensor) {
  return {tensor.values<float>().begin(), tensor.values<float>().end()};
}

Tensor Ones(const Shape& shape) { return TensorOf(shape, std::vector<float>(shape.numel(), 1)); }

// Two nodes, y and z, that read the parameter x.
ProgramEncoder TwoDropouts(const ProgramEncoder::AttributeMap& attributes) {
  ProgramEncoder writer;
  writer.Parameter("x", Ones({200}));
  for (const std::string name : {"y", "z"}) {
    writer.Op("dropout", {{"X", {"x"}}}, {{"Out", {name}}, {"Mask", {name + ".mask"}}}, attributes);
    writer.Output(name);
  }
  return writer;
}

TEST(TrainingModes, DropoutDrawsAnewInEachNodeAndRunUnlessItsSeedIsFixed) {
  const Model model = Load(TwoDropouts({}));
  const TensorMap first = model.Run({});
  EXPECT_NE(ValuesOf(first.at("y")), ValuesOf(first.at("z")));
  EXPECT_NE(ValuesOf(first.at("y")), ValuesOf(model.Run({}).at("y")));
  const Model fixed = Load(TwoDropouts({{"fix_seed", true}, {"seed", int64_t{3}}}));
  EXPECT_EQ(ValuesOf(fixed.Run({}).at("y")), ValuesOf(fixed.Run({}).at("y")));
}

TEST(TrainingModes, DropoutAndItsGradientScaleTheSameElements) {
  for (const std::string mode : {"downgrade_in_infer", "upscale_in_train"}) {
    ProgramEncoder writer;
    writer.Input("x", DataType::kFloat32, {200});
    writer.Op("dropout", {{"X", {"x"}}}, {{"Out", {"y"}}}, {{"dropout_implementation", mode}});
    writer.Output("y");
    const TensorMap out = Load(writer, {.device = kDevice, .differentiate = {"y"}})
                              .Run({{"x", Ones({200})}, {"y@GRAD", Ones({200})}});
    const std::vector<float> y = ValuesOf(out.at("y"));
    const auto kept = std::count(y.begin(), y.end(), mode == "upscale_in_train" ? 2 : 1);
    EXPECT_NEAR(kept, 100, 30);
    EXPECT_EQ(std::count(y.begin(), y.end(), 0), 200 - kept);
    EXPECT_EQ(ValuesOf(out.at("x@GRAD")), y);
  }
}

TEST(TrainingModes, BatchNormGivesPaddlesFiveOutputs) {
  ProgramEncoder writer;
  writer.Input("x", DataType::kFloat32, {2, 1});
  writer.Parameter("one", Ones({1}));
  ProgramEncoder::SlotMap outputs;
  for (const char* slot : {"Y", "MeanOut", "VarianceOut", "SavedMean", "SavedVariance"}) {
    outputs[slot] = {slot};
  }
  writer.Op("batch_norm", {{"X", {"x"}}, {"Mean", {"one"}}, {"Variance", {"one"}}}, outputs,
            {{"epsilon", 0.0}, {"momentum", 0.5}});
  for (const auto& output : outputs) writer.Output(output.first);
  ExpectSame(Load(writer).Run({{"x", TensorOf<float>({2, 1}, {1, 5})}}),
             {{"Y", TensorOf<float>({2, 1}, {-1, 1})},
              {"MeanOut", TensorOf<float>({1}, {2})},
              {"VarianceOut", TensorOf<float>({1}, {2.5})},
              {"SavedMean", TensorOf<float>({1}, {3})},
              {"SavedVariance", TensorOf<float>({1}, {0.5})}},
             0);
}

TEST(TrainingModes, PassesChangeNeitherAMaskNorABatchsStatistics) {
  Random random;
  ProgramEncoder writer;
  writer.Input("x", DataType::kFloat32, {2, 16, 5, 5});
  writer.Parameter("filter", RandomTensor(random, {16, 16, 3, 3}));
  writer.Parameter("one", Ones({16}));
  writer.Op("conv2d", {{"Input", {"x"}}, {"Filter", {"filter"}}}, {{"Output", {"a"}}});
  writer.Op("batch_norm",
            {{"X", {"a"}},
             {"Mean", {"one"}},
             {"Variance", {"one"}},
             {"Scale", {"one"}},
             {"Bias", {"one"}}},
            {{"Y", {"b"}}}, {{"is_test", true}, {"trainable_statistics", true}});
  writer.Op("dropout", {{"X", {"b"}}}, {{"Out", {"y"}}},
            {{"dropout_implementation", std::string("upscale_in_train")}});
  writer.Output("y");
  EXPECT_EQ(Optimized(writer, {{"x", RandomTensor(random, {2, 16, 5, 5})}}),
            "transpose2 conv_chain batch_norm transpose2 dropout");
}

// With relu, no biases and no initial state, y is linear in x and in each layer's input weight, so
// the products of those with their gradients all equal the sum of y.
TEST(TrainingModes, RnnDropsBetweenLayersAndItsGradientDropsTheSame) {
  constexpr int64_t kUnits = 12;
  Random random;
  std::vector<Tensor> w(12, TensorOf({kUnits}, std::vector<float>(kUnits)));
  std::generate_n(w.begin(), 6, [&] { return RandomTensor(random, {kUnits, kUnits}); });
  const auto stack = [&](bool is_test) {
    ProgramEncoder writer;
    writer.Input("x", DataType::kFloat32, {3, 2, kUnits});
    writer.Parameter("h0", TensorOf({3, 2, kUnits}, std::vector<float>(6 * kUnits)));
    std::vector<std::string> weights(w.size());
    for (size_t i = 0; i < weights.size(); ++i) {
      weights[i] = fmt::format("w{}", i);
      writer.Parameter(weights[i], w[i]);
    }
    writer.Op("rnn", {{"Input", {"x"}}, {"PreState", {"h0"}}, {"WeightList", weights}},
              {{"Out", {"y"}}, {"State", {"h"}}},
              {{"mode", std::string("RNN_RELU")},
               {"num_layers", int64_t{3}},
               {"dropout_prob", 0.25},
               {"is_test", is_test}});
    writer.Output("y");
    return writer;
  };
  const auto dot = [](const Tensor& a, const Tensor& b) {
    return std::inner_product(a.data<float>(), a.data<float>() + a.numel(), b.data<float>(), 0.0);
  };
  const Tensor x = RandomTensor(random, {3, 2, kUnits});
  const Tensor ones = Ones(x.shape());
  const TensorMap out = Load(stack(false), {.device = kDevice, .differentiate = {"y"}})
                            .Run({{"x", x}, {"y@GRAD", ones}});
  const double sum = dot(out.at("y"), ones);
  EXPECT_GT(sum, 0);
  EXPECT_NEAR(dot(x, out.at("x@GRAD")), sum, 1e-4 * sum);
  EXPECT_NEAR(dot(w[0], out.at("w0@GRAD")), sum, 1e-4 * sum);
  EXPECT_NEAR(dot(w[2], out.at("w2@GRAD")), sum, 1e-4 * sum);
  ExpectSame(Load(stack(false)).Run({{"x", x}}), {{"y", out.at("y")}}, 1e-5);
  EXPECT_NE(ValuesOf(Load(stack(true)).Run({{"x", x}}).at("y")), ValuesOf(out.at("y")));
}

}  // namespace
}  // namespace scull::test
