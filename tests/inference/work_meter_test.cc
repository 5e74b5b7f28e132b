#include "paddle/fluid/platform/profiler.h"
#include "tests/harness/device.h"
#include "tests/inference/sketch.h"

namespace scull::test {
namespace {

using Ints = std::vector<int64_t>;

// The sum of a run's events, with the last one's type.
Profiler::Total Profile(const Sketch& net, const std::string& output, bool optimize = true) {
  Profiler profiler;
  Load(net.Fetching({output}), {.optimize = optimize}).Run(net.inputs(), &profiler);
  Profiler::Total sum;
  for (const Profiler::Total& total : profiler.totals()) {
    sum.type = total.type;
    sum.flops += total.flops;
    sum.bytes += total.bytes;
  }
  return sum;
}

TEST(WorkMeter, CountsAProductWithItsPackedWeights) {
  Sketch net;
  const auto out = net.Linear(net.Input({2, 3, 5}), net.Parameter({5, 7}), 7);
  const Profiler::Total fused = Profile(net, out);
  EXPECT_EQ(fused.type, "fc");
  EXPECT_EQ(fused.flops, 2 * 6 * 5 * 7);
  EXPECT_EQ(fused.bytes, 4 * (6 * 5 + 5 * 7 + 7 + 6 * 7));
  EXPECT_EQ(Profile(net, out, /*optimize=*/false).flops, fused.flops);
}

TEST(WorkMeter, CountsAChainAsItsConvolutions) {
  Sketch net;
  const auto conv = [&](const char* type, const std::string& x, const Shape& filter,
                        const Sketch::Attributes& attributes) {
    return net.Op(type, {{"Input", {x}}, {"Filter", {net.Parameter(filter)}}}, attributes,
                  "Output");
  };
  const auto stem = conv("conv2d", net.Input({2, 3, 9, 12}), {8, 3, 3, 3},
                         {{"strides", Ints{2, 2}}, {"paddings", Ints{1, 1}}});
  const auto pooled =
      net.Unary("pool2d", stem, {{"pooling_type", std::string("max")}, {"ksize", Ints{2, 2}}});
  const auto mixed = conv("depthwise_conv2d", pooled, {8, 1, 3, 3}, {{"groups", int64_t{8}}});
  const auto out = conv("conv2d_transpose", mixed, {8, 4, 2, 2}, {{"strides", Ints{2, 2}}});
  ASSERT_EQ(net.Optimize({out}), "conv_chain transpose2");
  for (const bool optimize : {false, true}) {
    EXPECT_EQ(Profile(net, out, optimize).flops,
              2 * 2 * (5 * 6 * 8 * 27 + 2 * 3 * 8 * 9 + 2 * 3 * 8 * 16));
  }
}

TEST(WorkMeter, CountsARecurrentCell) {
  Sketch net;
  const auto x = net.Input(net.Values({5, 12}).WithLod({{0, 2, 5}}));
  const auto out =
      net.Op("gru", {{"Input", {x}}, {"Weight", {net.Parameter({4, 12})}}}, {}, "Hidden");
  EXPECT_EQ(Profile(net, out).flops, 2 * 5 * 4 * 12);
}

TEST(WorkMeter, CountsNothingForAViewAndOnlyTheRowsOfALookUp) {
  Sketch net;
  EXPECT_EQ(Profile(net, net.Unary("reshape2", net.Input({2, 3}), {{"shape", Ints{6}}})).bytes, 0);
  const auto ids = net.Input(TensorOf<int64_t>({2}, {1, 7}));
  const auto rows = net.Op("lookup_table_v2", {{"Ids", {ids}}, {"W", {net.Parameter({100, 4})}}});
  EXPECT_EQ(Profile(net, rows).bytes, 2 * 8 + 2 * (2 * 4 * 4));
  const auto normal = net.Op(
      "layer_norm",
      {{"X", {rows}}, {"Scale", {net.Parameter({4})}}, {"Bias", {net.Parameter({4})}}}, {}, "Y");
  EXPECT_EQ(Profile(net, normal).type, "lookup_layer_norm");
  EXPECT_EQ(Profile(net, normal).bytes, Profile(net, rows).bytes + 2 * 4 * 4);
}

}  // namespace
}  // namespace scull::test
