#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <numeric>

#include "paddle/fluid/framework/executor.h"
#include "paddle/fluid/operators/builtin_operators.h"
#include "tests/harness/device.h"
#include "tests/inference/tagger.h"

namespace scull::test {
namespace {

using testing::ElementsAre;
using Integers = std::vector<int64_t>;

constexpr int64_t kInt64Code = 3;

// 0, 1, 2, ...
Tensor Ramp(const Shape& shape) {
  Tensor ramp(DataType::kFloat32, shape);
  std::iota(ramp.data<float>(), ramp.data<float>() + ramp.numel(), 0.0f);
  return ramp;
}

Tensor List(const Integers& numbers) { return TensorOf({std::ssize(numbers)}, numbers); }

// One operator, with a tensor in each input slot and `count` of them in its output slot.
struct Call {
  std::string type;
  TensorMap inputs;
  ProgramEncoder::AttributeMap attributes;
  int count = 1;
  std::string slot = "Out";
  Limits limits;
};

// The outputs as "[2] 0 1; [] 2". With `backward` each is its own seed, and the text is that of the
// gradient of the input in that slot.
std::string Apply(const Call& call, const std::string& backward = "") {
  ProgramEncoder writer;
  ProgramEncoder::SlotMap slots;
  for (const auto& [slot, tensor] : call.inputs) {
    writer.Input(slot, tensor.dtype(), tensor.shape(), tensor.lod().levels());
    slots[slot] = {slot};
  }
  std::vector<std::string> names(call.count);
  for (int i = 0; i < call.count; ++i) names[i] = fmt::format("out{}", i);
  writer.Op(call.type, slots, {{call.slot, names}}, call.attributes);
  for (const std::string& name : names) writer.Output(name);
  TensorMap outputs = Load(writer, {.device = kDevice, .limits = call.limits}).Run(call.inputs);
  if (!backward.empty()) {
    TensorMap inputs = call.inputs;
    for (const std::string& name : names) inputs[name + "@GRAD"] = outputs.at(name);
    outputs = Load(writer, {.device = kDevice, .limits = call.limits, .differentiate = names})
                  .Run(inputs);
    names = {backward + "@GRAD"};
  }
  std::string text;
  for (const std::string& name : names) {
    const Tensor& output = outputs.at(name);
    text += fmt::format("{}{}", text.empty() ? "" : "; ", output.shape());
    VisitType<float, int64_t>(output.dtype(), [&]<typename T>() {
      for (const T value : output.values<T>()) text += fmt::format(" {:g}", 1.0 * value);
    });
  }
  return text;
}

void ExpectRefused(const Call& call, const std::string& words) {
  ExpectError({words}, [&] { Apply(call); });
}

TEST(GlueOperators, TakeAxesFromTensors) {
  const Tensor x = Ramp({1, 2, 1});
  EXPECT_EQ(Apply({"squeeze", {{"X", x}, {"AxesTensor", List({-1, 1})}}}), "[1, 2] 0 1");
  EXPECT_EQ(Apply({"unsqueeze", {{"X", x}, {"AxesTensorList", List({-1})}}}), "[1, 2, 1, 1] 0 1");
  ExpectRefused({"unsqueeze2", {{"X", x}}, {{"axes", Integers{4}}}}, "from -4 to 3, got 4");
  ExpectRefused({"flatten2", {{"X", x}}, {{"axis", int64_t{4}}}}, "cannot flatten");
}

TEST(GlueOperators, TransposeAxesOfSizeOne) {
  const auto call = [](const Integers& axes) {
    return Call{"transpose", {{"X", Ramp({2, 1, 2})}}, {{"axis", axes}}};
  };
  EXPECT_EQ(Apply(call({1, 0, 2})), "[1, 2, 2] 0 1 2 3");
  EXPECT_EQ(Apply(call({1, 2, 0})), "[1, 2, 2] 0 2 1 3");
  ExpectRefused(call({0, 1, 1}), "each axis");
}

TEST(GlueOperators, CountInSteps) {
  const auto whole = [](int64_t start, int64_t end, int64_t step) {
    return Call{"range", {{"Start", List({start})}, {"End", List({end})}, {"Step", List({step})}}};
  };
  EXPECT_EQ(Apply(whole(1, 8, 3)), "[3] 1 4 7");
  EXPECT_EQ(Apply(whole(2, -2, -2)), "[2] 2 0");
  EXPECT_EQ(Apply(whole(3, 3, 1)), "[0]");
  EXPECT_EQ(Apply(whole(3, 1, 1)), "[0]");
  ExpectRefused(whole(0, 3, 0), "in steps of 0");
  ExpectRefused(whole(INT64_MIN, INT64_MAX, 1), "cannot count");
  const auto real = [](float value) { return TensorOf({1}, std::vector{value}); };
  EXPECT_EQ(Apply({"range", {{"Start", real(0.5)}, {"End", real(1.1f)}, {"Step", real(0.25)}}}),
            "[3] 0.5 0.75 1");
  ExpectRefused({"range", {{"Start", real(0)}, {"End", real(NAN)}, {"Step", real(1)}}}, "to nan");
}

TEST(GlueOperators, SumAlongAnAxis) {
  const auto call = [](const ProgramEncoder::AttributeMap& attributes) {
    return Call{"cumsum", {{"X", Ramp({2, 3})}}, attributes};
  };
  EXPECT_EQ(Apply(call({{"axis", int64_t{0}}})), "[2, 3] 0 1 2 3 5 7");
  EXPECT_EQ(Apply(call({{"axis", int64_t{-1}}}), "X"), "[2, 3] 4 4 3 22 19 12");
  EXPECT_EQ(Apply(call({{"axis", int64_t{1}}, {"exclusive", true}, {"reverse", true}})),
            "[2, 3] 3 2 0 9 5 0");
  EXPECT_EQ(Apply(call({{"flatten", true}})), "[6] 0 1 3 6 10 15");
  EXPECT_EQ(Apply(call({{"flatten", true}}), "X"), "[2, 3] 35 35 34 31 25 15");
  EXPECT_EQ(Apply({"cumsum", {{"X", List({1, 1, 1})}}}), "[3] 1 2 3");
  EXPECT_EQ(Apply({"cumsum", {{"X", Ramp({0, 2})}}}), "[0, 2]");
  ExpectRefused(call({{"axis", int64_t{2}}}), "from -2 to 1, got 2");
}

TEST(GlueOperators, KeepATriangle) {
  const auto call = [](bool lower, int64_t diagonal) {
    return Call{"tril_triu", {{"X", Ramp({2, 2, 2})}}, {{"lower", lower}, {"diagonal", diagonal}}};
  };
  EXPECT_EQ(Apply(call(true, 0)), "[2, 2, 2] 0 0 2 3 4 0 6 7");
  EXPECT_EQ(Apply(call(false, 1), "X"), "[2, 2, 2] 0 1 0 0 0 5 0 0");
  ExpectRefused({"tril_triu", {{"X", Ramp({3})}}}, "two axes");
}

TEST(GlueOperators, LayCopiesEndToEnd) {
  const Tensor x = Ramp({2, 1});
  const Call tile = {"tile", {{"X", x}, {"RepeatTimes", List({1, 2, 2})}}};
  EXPECT_EQ(Apply(tile), "[1, 4, 2] 0 0 1 1 0 0 1 1");
  EXPECT_EQ(Apply(tile, "X"), "[2, 1] 0 4");
  EXPECT_EQ(Apply({"tile", {{"X", x}}, {{"repeat_times", Integers{0}}}}), "[2, 0]");
  EXPECT_EQ(Apply({"expand", {{"X", x}}, {{"expand_times", Integers{1, 1}}}}, "X"), "[2, 1] 0 1");
  EXPECT_EQ(Apply({"expand_as", {{"X", x}, {"target_tensor", Ramp({4, 1})}}}), "[4, 1] 0 1 0 1");
  EXPECT_EQ(Apply({"expand_as_v2", {{"X", x}, {"Y", Ramp({1, 2, 2})}}}), "[1, 2, 2] 0 0 1 1");
  ExpectRefused({"expand_as_v2", {{"X", x}, {"Y", Ramp({4, 1})}}}, "cannot expand");
  ExpectRefused({"tile", {{"X", x}}, {{"repeat_times", Integers{-1}}}}, "cannot repeat");
}

TEST(GlueOperators, SliceAsPythonDoes) {
  const auto call = [](int64_t axis, int64_t start, int64_t end, const Integers& dropped = {}) {
    return Call{
        "slice",
        {{"Input", Ramp({2, 3})}, {"StartsTensor", List({start})}, {"EndsTensor", List({end})}},
        {{"axes", Integers{axis}}, {"decrease_axis", dropped}}};
  };
  EXPECT_EQ(Apply(call(0, 1, INT64_MAX)), "[1, 3] 3 4 5");
  EXPECT_EQ(Apply(call(1, INT64_MIN, -1)), "[2, 2] 0 1 3 4");
  EXPECT_EQ(Apply(call(1, 2, 1)), "[2, 0]");
  EXPECT_EQ(Apply(call(1, 2, 1), "Input"), "[2, 3] 0 0 0 0 0 0");
  EXPECT_EQ(Apply(call(1, -1, 0, {1})), "[2] 2 5");
  EXPECT_EQ(Apply(call(1, -1, 0, {1}), "Input"), "[2, 3] 0 0 2 0 0 5");
  ExpectRefused(call(1, 0, 2, {1}), "cannot drop axis 1");
}

TEST(GlueOperators, SliceNothingFromAVastEmptyTensor) {
  const Tensor x = Ramp({0, 1, 1, 1, 1, 1, 1, 1, int64_t{1} << 60});
  const Integers axes = {1, 2, 3, 4, 5, 6, 7, 8};
  const Integers past(axes.size(), INT64_MAX);
  Call call = {"slice", {{"Input", x}}, {{"axes", axes}, {"starts", past}, {"ends", past}}};
  call.limits.tensor_bytes = INT64_MAX;  // for the copy that a GPU takes
  EXPECT_EQ(Apply(call), "[0, 0, 0, 0, 0, 0, 0, 0, 0]");
}

TEST(GlueOperators, Expand) {
  const auto call = [](const Integers& shape) {
    return Call{"expand_v2", {{"X", Ramp({2, 1})}, {"Shape", List(shape)}}};
  };
  EXPECT_EQ(Apply(call({2, -1, 2})), "[2, 2, 2] 0 0 1 1 0 0 1 1");
  EXPECT_EQ(Apply(call({2, -1, 2}), "X"), "[2, 1] 0 4");
  EXPECT_EQ(Apply(call({1, 2, 1}), "X"), "[2, 1] 0 1");
  EXPECT_EQ(Apply(call({2, 0}), "X"), "[2, 1] 0 0");
  ExpectRefused(call({4, 1}), "cannot expand");
  ExpectRefused(call({-1, 2, 1}), "cannot expand");
}

TEST(GlueOperators, SplitAndUnstack) {
  const Tensor x = Ramp({2, 2});
  const auto split = [&](const Integers& sections) {
    return Call{
        "split", {{"X", x}, {"AxisTensor", List({-2})}, {"SectionsTensor", List(sections)}}, {}, 2};
  };
  EXPECT_EQ(Apply(split({-1, 0})), "[2, 2] 0 1 2 3; [0, 2]");
  ExpectRefused(split({-1, -1}), "add up to 2");
  ExpectRefused(split({2}), "1 sections for 2 outputs");
  const Call unstack = {"unstack", {{"X", x}}, {{"axis", int64_t{-1}}}, 2, "Y"};
  EXPECT_EQ(Apply(unstack), "[2] 0 2; [2] 1 3");
  EXPECT_EQ(Apply(unstack, "X"), "[2, 2] 0 1 2 3");
  EXPECT_EQ(Apply({"unbind", {{"X", x}}, {}, 2}), "[2] 0 1; [2] 2 3");
  EXPECT_EQ(Apply({"unbind", {{"X", x}}, {}, 2}, "X"), "[2, 2] 0 1 2 3");
  ExpectRefused({"unbind", {{"X", x}}, {}, 3}, "into 3 parts");
}

TEST(GlueOperators, MakeConstants) {
  const Tensor x = Ramp({3}).WithLod({{0, 1, 3}});
  const Call like = {"fill_any_like", {{"X", x}, {"ValueTensor", List({7})}}};
  EXPECT_EQ(Apply(like), "[3] 7 7 7");
  EXPECT_EQ(Apply(like, "X"), "[3] 0 0 0");
  EXPECT_EQ(Apply({"fill_constant_batch_size_like", {{"Input", x}}, {{"shape", Integers{-1, 1}}}}),
            "[2, 1] 0 0");
  EXPECT_EQ(Apply({"shape", {{"Input", x}}, {{"dtype", kInt64Code}}}), "[1] 3");
  const auto listed = [](const Integers& shape) {
    return Call{"assign_value", {}, {{"shape", shape}, {"fp32_values", std::vector{0.5, -2.0}}}};
  };
  EXPECT_EQ(Apply(listed({2, 1})), "[2, 1] 0.5 -2");
  ExpectRefused(listed({3}), "float32[2] to [3]");
}

TEST(GlueOperators, TransposeAVectorOnlyInTheFirstMatmul) {
  const TensorMap inputs = {{"X", Ramp({2})}, {"Y", Ramp({2})}};
  const Call outer = {"matmul", inputs, {{"transpose_X", true}, {"transpose_Y", true}}};
  EXPECT_EQ(Apply(outer), "[2, 2] 0 0 0 1");
  EXPECT_EQ(Apply(outer, "Y"), "[2] 0 1");
  EXPECT_EQ(Apply({"matmul_v2", inputs, {{"trans_x", true}, {"trans_y", true}}}), "[] 1");
}

TEST(GlueOperators, SteerALoop) {
  ProgramEncoder writer;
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
  ProgramEncoder writer;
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

TEST(GlueOperators, ReadAConvolutionsLayoutAndOutputSize) {
  const TensorMap images = {{"Input", Ramp({1, 1, 1, 2})}, {"Filter", Ramp({1, 1, 1, 2})}};
  ExpectRefused({"conv2d", images, {{"data_format", std::string("CHWN")}}, 1, "Output"},
                "data_format must be");
  Call transposed = {"conv2d_transpose", images, {{"strides", Integers{1, 2}}}, 1, "Output"};
  transposed.inputs["OutputSize"] = List({1, 5});
  EXPECT_EQ(Apply(transposed), "[1, 1, 1, 5] 0 0 0 1 0");
}

TEST(InternalOperators, AFileCannotAskForAGradient) {
  const Tensor x = Ramp({2, 2});
  ExpectError({"lacks: abs_grad"}, [&] {
    Apply({"abs_grad", {{"X", x}, {"Out@GRAD", x}}, {}, 1, "X@GRAD"});
  });
  for (const char* type : {"abs", "relu"}) {
    ExpectRefused({type, {{"X", x}, {"Out@GRAD", x}}}, "Out@GRAD is not supported");
  }
}

#ifndef SCULL_TEST_GPU
// Runs a node that neither a file nor GraphBuilder can ask for.
void RunNode(const Call& call, const Attributes& attributes) {
  Graph graph;
  graph.main.results = {graph.Add({.name = "out"})};
  Node node = {call.type, call.type, {}, {{call.slot, graph.main.results}}, attributes};
  for (const auto& [slot, tensor] : call.inputs)
    node.inputs.Set(slot, std::array{graph.Add({.name = slot, .constant = tensor})});
  graph.main.nodes = {node};
  const CpuContext cpu(1);
  const Plan plan(graph, operators::BuiltinOperators(), cpu);
  Tensor out;
  Executor(plan, cpu).Run({}, {&out, 1});
}

TEST(InternalOperators, GradientsRefuseMissingAndStraySlots) {
  const Tensor x = Ramp({2, 2});
  const auto refused = [](const char* type, const TensorMap& inputs, const char* slot,
                          const char* words, const Attributes& attributes = {}) {
    ExpectError({words},
                [&] { RunNode({.type = type, .inputs = inputs, .slot = slot}, attributes); });
  };
  Attributes pyramid;
  pyramid.Set("pyramid_height", int64_t{1});
  pyramid.Set("pooling_type", "max");
  refused("concat_grad", {{"Out@GRAD", x}}, "X@GRAD", "X is missing");
  refused("mul_grad", {{"X", x}, {"Y", x}, {"Out@GRAD", x}}, "Bias@GRAD", "input that is missing");
  refused("spp_grad", {{"X", Ramp({1, 1, 2, 2})}, {"Out@GRAD", x}}, "X@GRAD", "Out@GRAD must",
          pyramid);
  refused("abs_grad", {{"X", x}}, "X@GRAD", "Out@GRAD is missing");
  refused("relu_grad", {{"Out", x}}, "X@GRAD", "Out@GRAD is missing");
}

// Only passes are meant to write one, but a file may name it.
TEST(InternalOperators, AChainHasOnlyTheLayersThatItDescribes) {
  const ProgramEncoder::AttributeMap counts = {{"terms", int64_t{1}},
                                               {"layers", int64_t{INT32_MAX}}};
  ExpectRefused({"conv_chain", {{"Input.0", Ramp({1, 1, 1, 1})}}, counts}, "kind.0 is missing");
}
#endif

}  // namespace
}  // namespace scull::test
