#include "tests/harness/device.h"
#include "tests/inference/sketch.h"

namespace scull::test {
namespace {

std::string Norm(Sketch& net, const std::string& x, int64_t axis, int64_t width) {
  return net.Op("layer_norm",
                {{"X", {x}},
                 {"Scale", {net.Parameter(Shape{width})}},
                 {"Bias", {net.Parameter(Shape{width})}}},
                {{"begin_norm_axis", axis}}, "Y");
}

TEST(FuseSkipLayerNorm, TakesAnyAxisAndOperandsThatBroadcast) {
  const Shape full = {2, 3, 7};
  const std::pair<Shape, Shape> operands[] = {
      {full, full}, {full, {3, 1}}, {{7}, full}, {{2, 1, 7}, {1, 3, 7}}};
  for (const auto& [x, y] : operands) {
    for (const int axis : {1, 2}) {
      Sketch net;
      const auto sum = net.Binary("elementwise_add", net.Input(x), net.Input(y));
      EXPECT_EQ(net.Optimize({Norm(net, sum, axis, full.Product(axis, 3))}), "add_layer_norm");
    }
  }
}

TEST(FuseSkipLayerNorm, GivesTheMomentsAndTheLod) {
  Sketch net;
  const auto x = net.Input(net.Values({5, 9}).WithLod({{0, 2, 5}}));
  net.writer().Op("layer_norm", {{"X", {net.Binary("elementwise_add", x, x)}}},
                  {{"Y", {"y"}}, {"Mean", {"mean"}}, {"Variance", {"variance"}}});
  EXPECT_EQ(net.Optimize({"y", "mean", "variance"}), "add_layer_norm");
}

TEST(FuseSkipLayerNorm, LeavesASumThatIsFetchedOrAlignedAtAnAxis) {
  Sketch net;
  const auto x = net.Input({4, 4});
  const auto sum = net.Binary("elementwise_add", x, x);
  EXPECT_EQ(net.Optimize({Norm(net, sum, 1, 4), sum}), "elementwise_add layer_norm");
  const auto aligned =
      net.Binary("elementwise_add", x, net.Input(Shape{4}), {{"axis", int64_t{0}}});
  EXPECT_EQ(net.Optimize({Norm(net, aligned, 1, 4)}), "elementwise_add layer_norm");
}

TEST(FuseSkipLayerNorm, TakesASumThatPaddle1SavesWithAxis0) {
  Sketch net;
  const auto sum =
      net.Binary("elementwise_add", net.Input({3, 4}), net.Input({3, 4}), {{"axis", int64_t{0}}});
  EXPECT_EQ(net.Optimize({Norm(net, sum, 1, 4)}), "add_layer_norm");
}

std::string LookUp(Sketch& net, const char* type, const Tensor& ids, int64_t padding = -1) {
  Tensor table = net.Values({5, 6});
  std::fill_n(table.data<float>(), 6, 0.0f);
  return net.Op(type, {{"W", {net.Parameter(table)}}, {"Ids", {net.Input(ids)}}},
                {{"padding_idx", padding}});
}

TEST(FuseLookupLayerNorm, TakesIdsThatBroadcast) {
  Sketch net;
  const char* const type = "lookup_table_v2";
  const auto words = LookUp(net, type, TensorOf<int64_t>({2, 3}, {4, 0, 1, 2, 2, 3}), 0);
  const auto positions = LookUp(net, type, TensorOf<int32_t>({3}, {0, 1, 2}));
  const auto kinds = LookUp(net, type, TensorOf<int64_t>({2, 1}, {1, 0}));
  const auto sum =
      net.Binary("elementwise_add", net.Binary("elementwise_add", words, positions), kinds);
  EXPECT_EQ(net.Optimize({Norm(net, sum, 2, 6)}), "lookup_layer_norm");
  EXPECT_TRUE(net.Optimize({Norm(net, sum, 1, 18)}).ends_with("add_layer_norm"));
  EXPECT_TRUE(net.Optimize({Norm(net, sum, 2, 6), words}).ends_with("add_layer_norm"));
}

TEST(FuseLookupLayerNorm, KeepsTheLodAndLeavesAPaddingRowThatIsNotZero) {
  const Tensor ids = TensorOf<int64_t>({3, 1}, {4, 0, 1}).WithLod({{0, 1, 3}});
  for (const int64_t padding : {0, 1}) {
    Sketch net;
    const auto words = LookUp(net, "lookup_table", ids, padding);
    const auto sum = net.Binary("elementwise_add", words, LookUp(net, "lookup_table", ids));
    EXPECT_EQ(net.Optimize({Norm(net, sum, 1, 6)}),
              padding == 0 ? "lookup_layer_norm" : "lookup_table lookup_table add_layer_norm");
  }
}

TEST(FuseFcSoftmax, TakesAnyAxisAndNumberOfRows) {
  for (const char* type : {"softmax", "log_softmax"}) {
    for (const int64_t axis : {-1, 1, 2}) {
      for (const int64_t batch : {0, 2}) {
        Sketch net;
        const auto logits = net.Linear(net.Input({batch, 3, 5}), net.Parameter({5, 19}), 19);
        EXPECT_EQ(net.Optimize({net.Unary(type, logits, {{"axis", axis}})}), "fc_softmax");
      }
    }
  }
}

TEST(FuseFcSoftmax, CutsManyRowsIntoBands) {
  if (kDevice.is_gpu()) GTEST_SKIP() << "a GPU has one band";
  Sketch net;
  constexpr int64_t kColumns = 2001;
  const int64_t rows = 301 + L2CacheBytes() / kColumns / 4;
  const auto x = net.Input(net.Values({rows, 3}).WithLod({{0, 7, rows}}));
  const ProgramEncoder writer =
      net.Fetching({net.Unary("softmax", net.Linear(x, net.Parameter({3, kColumns}), kColumns))});
  const TensorMap want = Load(writer, {.disabled_passes = {"fuse_fc_softmax"}}).Run(net.inputs());
  for (const int threads : {1, 2}) {
    ExpectSame(Load(writer, {.threads = threads}).Run(net.inputs()), want, 0);
  }
}

TEST(FuseFcSoftmax, LeavesFetchedLogitsAndASharedWeightIntact) {
  Sketch net;
  const auto x = net.Input({4, 5});
  const auto weight = net.Parameter({5, 6});
  const auto logits = net.Linear(x, weight, 6);
  const auto out = net.Unary("softmax", logits);
  EXPECT_EQ(net.Optimize({out, logits}), "fc softmax");
  EXPECT_EQ(net.Optimize({out, net.Linear(x, weight, 6)}), "fc_softmax fc");
}

}  // namespace
}  // namespace scull::test
