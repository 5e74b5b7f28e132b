// Graphs far larger than real ones. benchmarks/scaling measures how their cost grows.
#include "paddle/fluid/inference/layers.h"
#include "tests/harness/device.h"
#include "tests/inference/sketch.h"

namespace scull::test {
namespace {

using Ints = std::vector<int64_t>;

constexpr int kCount = 1000;

std::string Conv(Sketch& net, const std::string& image) {
  return net.Op("conv2d", {{"Input", {image}}, {"Filter", {net.Parameter({2, 2, 3, 3})}}},
                {{"paddings", Ints{1, 1}}}, "Output");
}

std::vector<std::string> Branches(Sketch& net, int count) {
  const auto image = Conv(net, net.Input({1, 2, 3, 3}));
  std::vector<std::string> branches(count);
  for (std::string& branch : branches) branch = net.Unary("tanh", image);
  return branches;
}

TEST(LargeGraph, OfLoops) {
  Sketch net;
  const auto x = net.Input(TensorOf<float>({1}, {0}));
  const auto go = net.Input(TensorOf<bool>({1}, {true}));
  ProgramEncoder& writer = net.writer();
  for (int i = 0; i < kCount; ++i) {
    const auto more = net.Unary("assign", go);
    writer.BeginBody();
    writer.Op("scale", {{"X", {net.Unary("assign", x)}}}, {{"Out", {x}}}, {{"bias", 1.0}});
    writer.Op("logical_not", {{"X", {more}}}, {{"Out", {more}}});
    writer.Op("while", {{"Condition", {more}}}, {}, {{"sub_block", writer.EndBody()}});
  }
  EXPECT_EQ(Load(net.Fetching({x})).Run(net.inputs()).at(x).values<float>()[0], kCount);
}

TEST(LargeGraph, OfTransposes) {
  Sketch net;
  auto x = net.Input({1, 2, 2, 2});
  for (int i = 0; i <= kCount; ++i) x = net.Unary("transpose2", x, {{"axis", Ints{0, 2, 1, 3}}});
  net.Optimize({x});
}

TEST(LargeGraph, OfPools) {
  Sketch net;
  auto x = Conv(net, net.Input({1, 2, 3, 3}));
  for (int i = 0; i < kCount; ++i) {
    x = net.Unary("pool2d", x, {{"pooling_type", std::string("max")}, {"ksize", Ints{1, 1}}});
  }
  net.Optimize({x});
}

TEST(LargeGraph, OfASumOfImages) {
  constexpr int kTerms = 300;  // more would round beyond the bound
  Sketch net;
  std::string sum;
  for (const std::string& term : Branches(net, kTerms)) {
    sum = sum.empty() ? term : net.Binary("elementwise_add", sum, term);
  }
  net.Optimize({net.Unary("scale", sum, {{"scale", 1.0 / kTerms}})});
}

TEST(LargeGraph, OfAConcatenationOfImages) {
  Sketch net;
  net.Optimize({net.Op("concat", {{"X", Branches(net, kCount)}}, {{"axis", int64_t{1}}})});
}

TEST(LargeGraph, ThatIsBuilt) {
  GraphBuilder graph;
  TensorMap inputs, want;
  for (int i = 0; i < kCount; ++i) {
    const std::string x = graph.UnusedName("x"), y = fmt::format("y{}", i);
    graph.AddOutput(y,
                    layers::Activation(graph, graph.AddInput(x, DataType::kFloat32, {1}), "abs"));
    inputs[x] = TensorOf<float>({1}, {static_cast<float>(-i)});
    want[y] = TensorOf<float>({1}, {static_cast<float>(i)});
  }
  ExpectSame(graph.Compile().Run(inputs), want, 0);
}

}  // namespace
}  // namespace scull::test
