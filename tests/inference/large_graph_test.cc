// Graphs far larger than real ones, for the steps that could take quadratic time.
#include <ctime>

#include "paddle/fluid/inference/layers.h"
#include "tests/harness/device.h"
#include "tests/inference/sketch.h"

namespace scull::test {
namespace {

using Ints = std::vector<int64_t>;

// Sixteen times the size would take 256 times as long if the work were quadratic.
void ExpectLinear(int size, const std::function<void(int)>& work) {
  const auto ticks = [&](int times) {
    const std::clock_t start = std::clock();
    work(times * size);
    return std::clock() - start;
  };
  const std::clock_t small = ticks(1);
  EXPECT_LT(ticks(16), 80 * small);
}

void LoadAndRun(const Sketch& net, const std::string& output) {
  Load(net.Fetching({output}), {.threads = 1}).Run(net.inputs());
}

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

std::string SumOfImages(Sketch& net, int count) {
  std::string sum;
  for (const std::string& term : Branches(net, count))
    sum = sum.empty() ? term : net.Binary("elementwise_add", sum, term);
  return sum;
}

TEST(LargeGraph, OfLoops) {
  ExpectLinear(200, [](int loops) {
    Sketch net;
    const auto x = net.Input({1, 2, 3, 3});
    const auto go = net.Input(TensorOf<bool>({1}, {true}));
    ProgramEncoder& writer = net.writer();
    for (int i = 0; i < loops; ++i) {
      const auto more = net.Unary("assign", go);
      writer.BeginBody();
      writer.Op("tanh", {{"X", {net.Unary("assign", x)}}}, {{"Out", {x}}});
      writer.Op("logical_not", {{"X", {more}}}, {{"Out", {more}}});
      writer.Op("while", {{"Condition", {more}}}, {}, {{"sub_block", writer.EndBody()}});
    }
    LoadAndRun(net, x);
  });
}

TEST(LargeGraph, OfTransposes) {
  ExpectLinear(400, [](int count) {
    Sketch net;
    auto x = net.Input({1, 2, 2, 2});
    for (int i = 0; i < count; ++i) x = net.Unary("transpose2", x, {{"axis", Ints{0, 2, 1, 3}}});
    LoadAndRun(net, x);
  });
}

TEST(LargeGraph, OfPools) {
  ExpectLinear(150, [](int count) {
    Sketch net;
    auto x = Conv(net, net.Input({1, 2, 3, 3}));
    for (int i = 0; i < count; ++i)
      x = net.Unary("pool2d", x, {{"pooling_type", std::string("max")}, {"ksize", Ints{1, 1}}});
    LoadAndRun(net, x);
  });
}

TEST(LargeGraph, OfASumOfImages) {
  ExpectLinear(150, [](int count) {
    Sketch net;
    LoadAndRun(net, SumOfImages(net, count));
  });
  Sketch net;
  net.Optimize({net.Unary("scale", SumOfImages(net, 300), {{"scale", 1.0 / 300}})});
}

TEST(LargeGraph, OfAConcatenationOfImages) {
  ExpectLinear(400, [](int count) {
    Sketch net;
    LoadAndRun(net, net.Op("concat", {{"X", Branches(net, count)}}, {{"axis", int64_t{1}}}));
  });
}

TEST(LargeGraph, ThatIsBuilt) {
  ExpectLinear(200, [](int count) {
    GraphBuilder graph;
    for (int i = 0; i < count; ++i) {
      const Var x = graph.AddInput(graph.UnusedName("x"), DataType::kFloat32, {2});
      graph.AddOutput(fmt::format("y{}", i), layers::Activation(graph, x, "tanh"));
    }
    graph.Compile({.threads = 1});
  });
}

}  // namespace
}  // namespace scull::test
