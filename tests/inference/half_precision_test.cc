#include <cmath>

#include "paddle/fluid/inference/prepare/prepare.h"
#include "tests/harness/device.h"
#include "tests/inference/sketch.h"

namespace scull::test {
namespace {

using Ints = std::vector<int64_t>;
using Names = std::vector<std::string>;

// The bound that docs/gpu.md states, in epsilons of each output's largest magnitude.
constexpr double kEpsilons = 4;

void ExpectClose(const TensorMap& got, const TensorMap& want, Precision precision) {
  const double epsilon = precision == Precision::kFp16 ? 0x1p-10 : 0x1p-7;
  for (const auto& [name, expected] : want) {
    float peak = 0;
    for (const float value : expected.values<float>()) peak = std::max(peak, std::abs(value));
    ExpectSame({{name, got.at(name)}}, {{name, expected}},
               static_cast<float>(kEpsilons * epsilon * peak));
  }
}

// Checks both halves against float32. Returns the operators that run in `shown`, with a star on
// those that make halves, and then the parameters that do not fit.
std::string Lowered(const Sketch& net, const Names& outputs, Precision shown = Precision::kFp16) {
  const TemporaryFolder folder;
  const std::string path = net.Fetching(outputs).Save(folder.path());
  const TensorMap want = Model(path, {.device = kDevice}).Run(net.inputs());
  for (const Precision precision : {Precision::kFp16, Precision::kBf16}) {
    const Model model(path, {.device = kDevice, .precision = precision});
    ExpectClose(model.Run(net.inputs()), want, precision);
  }

  Graph graph = ReadModel(path);
  const auto unfit =
      Prepare(graph, operators::BuiltinOperators(), {.device = kDevice, .precision = shown});
  std::string text;
  ForEachNode(graph.main, [&](const Node& node) {
    bool half = false;
    for (const auto& slot : node.outputs) half |= IsHalf(graph.values[slot.values[0]].dtype);
    text += fmt::format("{}{}{}", text.empty() ? "" : " ", node.type, half ? "*" : "");
  });
  for (const std::string& name : unfit) text += " !" + name;
  return text;
}

Tensor Times(Tensor tensor, float factor, float bias = 0) {
  for (float& value : std::span(tensor.data<float>(), tensor.numel()))
    value = value * factor + bias;
  return tensor;
}

TEST(HalfPrecision, KeepsHalvesBetweenLayersAndTheSoftmaxWhole) {
  for (const int64_t rows : {0, 7}) {
    Sketch net;
    const auto x = net.Input({rows, 33});
    const auto hidden = net.Unary("gelu", net.Linear(x, net.Parameter({33, 16}), 16));
    const auto logits = net.Linear(hidden, net.Parameter({16, 5}), 5);
    EXPECT_EQ(Lowered(net, {net.Unary("softmax", logits), logits}),
              "cast* fc* gelu* fc* cast softmax");
  }
}

TEST(HalfPrecision, SumsInFloat32) {
  Sketch net;  // a sum of ones in float16 would stop at 2048
  const auto x = net.Input(Times(net.Values({2, 4096}), 0, 1));
  const auto y = net.Input(Times(net.Values({4096, 3}), 0, 1));
  EXPECT_EQ(Lowered(net, {net.Binary("matmul_v2", x, y)}), "cast* cast* matmul_v2* cast");
}

TEST(HalfPrecision, RunsConvolutionsAndWhatFollowsThem) {
  Sketch net;
  const auto conv = [&](const char* type, const std::string& x, const Shape& filter,
                        int64_t groups) {
    return net.Op(type, {{"Input", {x}}, {"Filter", {net.Parameter(filter)}}},
                  {{"groups", groups}, {"paddings", Ints{1, 1}}}, "Output");
  };
  auto x = conv("conv2d", net.Input({2, 3, 9, 8}), {4, 3, 3, 3}, 1);
  x = net.Op("batch_norm",
             {{"X", {x}},
              {"Scale", {net.Parameter(Shape{4})}},
              {"Bias", {net.Parameter(Shape{4})}},
              {"Mean", {net.Parameter(Shape{4})}},
              {"Variance", {net.Parameter(Times(net.Values({4}), 1, 1))}}},
             {{"is_test", true}}, "Y");
  x = conv("depthwise_conv2d", net.Unary("hard_swish", x), {4, 1, 3, 3}, 4);
  x = net.Unary("pool2d", x, {{"pooling_type", std::string("avg")}, {"ksize", Ints{2, 2}}});
  EXPECT_EQ(Lowered(net, {conv("conv2d_transpose", x, {4, 2, 3, 3}, 1)}),
            "cast* conv2d* batch_norm* hard_swish* depthwise_conv2d* pool2d* conv2d_transpose* "
            "cast");
}

TEST(HalfPrecision, AHugeMaskStaysFinite) {
  Sketch net;
  Tensor mask = Times(net.Values({2, 1, 1, 5}), 0);
  std::fill_n(mask.data<float>() + 3, 2, -1e9F);
  const auto x = net.Input({2, 5, 16});
  const auto attended = net.Op("multihead_matmul",
                               {{"Input", {x}},
                                {"W", {net.Parameter({16, 3, 16})}},
                                {"Bias", {net.Parameter({3, 16})}},
                                {"BiasQK", {net.Input(mask)}}},
                               {{"head_number", int64_t{2}}, {"alpha", 0.3}});
  const auto y = net.Op("skip_layernorm", {{"X", {attended}},
                                           {"Y", {x}},
                                           {"Scale", {net.Parameter(Shape{16})}},
                                           {"Bias", {net.Parameter(Shape{16})}}});
  const std::string lowered = Lowered(net, {y});
  EXPECT_TRUE(lowered.ends_with("multihead_matmul* skip_layernorm* cast")) << lowered;
  EXPECT_NE(lowered.find("clip cast*"), std::string::npos) << lowered;
}

// Small cells walk their sequences; those of over 512 units take one GEMM for each step.
TEST(HalfPrecision, RunsRecurrentCellsBothWays) {
  for (const int64_t units : {13, 516}) {
    Sketch net;
    const float size = 1 / std::sqrt(static_cast<float>(units));
    const auto weight = [&](const Shape& shape) {
      return net.Parameter(Times(net.Values(shape), size));
    };
    const auto ragged = [&](int64_t width) {
      return net.Input(net.Values({7, width}).WithLod({{0, 3, 3, 7}}));
    };
    const auto gru = net.Op("gru",
                            {{"Input", {ragged(3 * units)}},
                             {"Weight", {weight({units, 3 * units})}},
                             {"Bias", {weight({1, 3 * units})}},
                             {"H0", {net.Input({3, units})}}},
                            {}, "Hidden");
    const auto lstm = net.Op("lstmp",
                             {{"Input", {ragged(4 * units)}},
                              {"Weight", {weight({6, 4 * units})}},
                              {"ProjWeight", {weight({units, 6})}},
                              {"Bias", {weight({1, 7 * units})}}},
                             {}, "Projection");
    const auto rnn = net.Op("rnn",
                            {{"Input", {net.Input({3, 2, 5})}},
                             {"PreState", {net.Input({1, 2, units})}},
                             {"WeightList",
                              {weight({3 * units, 5}), weight({3 * units, units}),
                               weight({3 * units}), weight({3 * units})}}},
                            {{"mode", std::string("GRU")}});
    EXPECT_EQ(Lowered(net, {gru, lstm, rnn}),
              "cast* cast* gru* cast* lstmp* cast* cast* rnn* cast cast cast");
  }
}

TEST(HalfPrecision, TagsInFloat32) {
  const TensorMap inputs = {{"words", Sentences({9, 1, 14})}};
  const TensorMap want = Load(Tagger()).Run(inputs);
  for (const bool optimize : {true, false}) {
    const TensorMap got =
        Load(Tagger(), {.device = kDevice, .optimize = optimize, .precision = Precision::kFp16})
            .Run(inputs);
    ExpectClose(got, {{"scores", want.at("scores")}}, Precision::kFp16);
    ExpectSame({{"tags", got.at("tags")}}, {{"tags", want.at("tags")}}, 0);
  }
}

TEST(HalfPrecision, AWeightOutOfRangeStaysWholeAndIsNamed) {
  for (const float factor : {1e6F, 1e-7F}) {
    Sketch net;
    const auto x = net.Binary("mul", net.Input({3, 8}), net.Parameter({8, 8}));
    const auto weight = net.Parameter(Times(net.Values({8, 4}), factor));
    const auto y = net.Binary("mul", x, weight);
    const std::string lowered = Lowered(net, {y});
    EXPECT_TRUE(lowered.ends_with("* cast fc !" + weight)) << lowered;
    EXPECT_EQ(Lowered(net, {y}, Precision::kBf16), "cast* fc* fc* cast");
  }
}

TEST(HalfPrecision, LeavesSizesAndLargeScalesWhole) {
  Sketch net;
  const auto x = net.Binary("mul", net.Input({4099, 2}), net.Parameter({2, 2}));
  const auto sizes =
      net.Unary("cast", net.Op("shape", {{"Input", {x}}}), {{"out_dtype", int64_t{5}}});
  EXPECT_EQ(Lowered(net, {net.Binary("elementwise_mul", x, sizes),
                          net.Unary("scale", x, {{"scale", 1e9}})}),
            "cast* fc* shape cast memcpy_h2d cast elementwise_mul scale");
}

TEST(HalfPrecision, ALoopCarriesFloat32AndReadsHalves) {
  Sketch net;
  ProgramEncoder& writer = net.writer();
  const auto weight = net.Parameter({6, 6});
  const auto limit = net.Input(TensorOf<int64_t>({1}, {3}));
  const auto step = net.Unary("assign", net.Input(TensorOf<int64_t>({1}, {0})));
  const auto outer = net.Binary("mul", net.Input({2, 6}), weight);
  const auto state = net.Unary("tanh", outer);
  const auto again = net.Binary("less_than", step, limit);
  writer.BeginBody();
  const auto product = net.Binary("mul", state, weight);
  writer.Op("elementwise_add", {{"X", {product}}, {"Y", {outer}}}, {{"Out", {state}}});
  writer.Op("increment", {{"X", {step}}}, {{"Out", {step}}});
  writer.Op("less_than", {{"X", {step}}, {"Y", {limit}}}, {{"Out", {again}}});
  const ProgramEncoder::Body body = writer.EndBody();
  writer.Op("while", {{"Condition", {again}}}, {}, {{"sub_block", body}});
  const std::string lowered = Lowered(net, {state});
  EXPECT_TRUE(lowered.ends_with("cast while cast* fc* elementwise_add* increment less_than cast"))
      << lowered;
}

}  // namespace
}  // namespace scull::test
