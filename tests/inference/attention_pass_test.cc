#include <cmath>
#include <limits>

#include "tests/harness/device.h"
#include "tests/inference/sketch.h"

namespace scull::test {
namespace {

using Ints = std::vector<int64_t>;

constexpr int64_t kWidth = 6;
constexpr char kFused[] = "fc reshape2 self_attention";

class Layer : public Sketch {
 public:
  explicit Layer(int64_t batch = 2, int64_t length = 5, int64_t heads = 2)
      : x(Input(Values({batch, length, kWidth}).WithLod({{0, batch}}))), heads_(heads) {}

  std::string Transpose(const std::string& from, const Ints& order) {
    return Unary("transpose2", from, {{"axis", order}});
  }
  std::string Scale(const std::string& from, double bias = 0) {
    return Unary("scale", from, {{"scale", 0.4}, {"bias", bias}});
  }
  std::string Heads(const std::string& columns) {
    return Transpose(Unary("reshape2", columns, {{"shape", Ints{0, 0, heads_, kWidth / heads_}}}),
                     {0, 2, 1, 3});
  }
  std::string Project(const std::string& from) {
    return Heads(Linear(from, Parameter({kWidth, kWidth}), kWidth));
  }
  std::vector<std::string> Projections() { return {Project(x), Project(x), Project(x)}; }
  std::vector<std::string> Slices(int64_t parts = 3) {
    const auto columns = Linear(x, Parameter({kWidth, parts * kWidth}), parts * kWidth);
    const auto whole = Transpose(
        Unary("reshape2", columns, {{"shape", Ints{0, 0, parts, heads_, kWidth / heads_}}}),
        {2, 0, 3, 1, 4});
    const auto slice = [&](int64_t i) {
      return Op("slice", {{"Input", {whole}}},
                {{"axes", Ints{0}},
                 {"decrease_axis", Ints{0}},
                 {"starts", Ints{i}},
                 {"ends", Ints{i + 1}}});
    };
    return {slice(0), slice(1), slice(2)};
  }

  std::vector<std::string> Cut(const std::string& type, const std::string& whole,
                               const Attributes& attributes, const std::string& slot = "Out") {
    std::vector<std::string> parts = {whole + ".q", whole + ".k", whole + ".v"};
    writer().Op(type, {{"X", {whole}}}, {{slot, parts}}, attributes);
    return parts;
  }
  std::string Joined() { return Linear(x, Parameter({kWidth, 3 * kWidth}), 3 * kWidth); }
  std::string Reshape(const std::string& from, const Ints& shape) {
    return Unary("reshape2", from, {{"shape", shape}});
  }

  std::string Mix(const std::string& scores, const std::string& v, int64_t axis = -1) {
    weights = Unary("softmax", scores, {{"axis", axis}});
    return Transpose(Binary("matmul_v2", weights, v), {0, 2, 1, 3});
  }
  std::string Scores(const std::string& q, const std::string& k) {
    return Binary("matmul_v2", q, k, {{"trans_y", true}});
  }
  std::string Attend(const std::vector<std::string>& qkv, const std::string& mask = "") {
    const auto scores = Scores(Scale(qkv[0]), qkv[1]);
    return Mix(mask.empty() ? scores : Binary("elementwise_add", scores, mask), qkv[2]);
  }

  bool Fuses(const std::vector<std::string>& outputs) const {
    return Optimize(outputs).find("self_attention") != std::string::npos;
  }

  std::string x;
  std::string weights;  // the last softmax

 private:
  int64_t heads_;
};

TEST(FuseAttention, TakesSlicesOrThreeProjections) {
  for (const int64_t length : {0, 1, 19}) {
    Layer net(2, length);
    EXPECT_EQ(net.Optimize({net.Attend(net.Slices())}), kFused);
    EXPECT_EQ(net.Optimize({net.Attend(net.Slices(4))}), kFused);
    EXPECT_EQ(net.Optimize({net.Attend(net.Projections())}), kFused);
  }
}

TEST(FuseAttention, TakesOtherSpellingsOfTheScores) {
  Layer net;
  const auto qkv = net.Slices();
  const auto scores =
      net.Binary("matmul", qkv[0], net.Transpose(qkv[1], {0, 1, 3, 2}), {{"alpha", -0.5}});
  const auto masked = net.Binary("elementwise_add", net.Input({5, 5}), net.Scale(scores));
  EXPECT_EQ(net.Optimize({net.Mix(masked, qkv[2], 3)}), kFused);
}

TEST(FuseAttention, TakesOneProjectionHoweverItIsCut) {
  const Sketch::Attributes in_three = {{"num", int64_t{3}}, {"axis", int64_t{-1}}};
  Layer net;
  for (const auto& [type, slot] : {std::pair{"unbind", "Out"}, {"unstack", "Y"}}) {
    const auto layers = net.Transpose(net.Reshape(net.Joined(), {0, 0, 3, 2, 3}), {2, 0, 3, 1, 4});
    EXPECT_EQ(net.Optimize({net.Attend(net.Cut(type, layers, {}, slot))}), kFused);
  }
  auto qkv = net.Cut("split", net.Joined(), in_three);
  EXPECT_EQ(net.Optimize({net.Attend({net.Heads(qkv[0]), net.Heads(qkv[1]), net.Heads(qkv[2])})}),
            kFused);
  qkv = net.Cut("split", net.Transpose(net.Reshape(net.Joined(), {0, 0, 2, 9}), {0, 2, 1, 3}),
                in_three);
  EXPECT_EQ(net.Optimize({net.Attend(qkv)}), kFused);
  qkv = net.Cut("split", net.Reshape(net.Joined(), {0, 0, 2, 9}), in_three);
  for (std::string& part : qkv) part = net.Transpose(part, {0, 2, 1, 3});
  EXPECT_EQ(net.Optimize({net.Attend(qkv)}), kFused);
}

TEST(FuseAttention, TakesSizesThatAreInferredOrComputed) {
  Layer net;
  const auto attend = [&](const auto& reshape) {
    std::vector<std::string> qkv(3);
    for (std::string& part : qkv) {
      const auto columns = net.Linear(net.x, net.Parameter({kWidth, kWidth}), kWidth);
      part = net.Transpose(reshape(columns), {0, 2, 1, 3});
    }
    return net.Optimize({net.Attend(qkv)});
  };
  for (const Ints& shape : {Ints{0, 0, -1, 3}, Ints{0, 0, 2, -1}, Ints{-1, 5, 2, 3}}) {
    EXPECT_EQ(attend([&](const auto& columns) { return net.Reshape(columns, shape); }), kFused);
  }
  const auto one = [](int64_t size) { return TensorOf({1}, Ints{size}); };
  const std::vector sizes = {net.Input(one(2)), net.Input(one(5)), net.Parameter(one(2)),
                             net.Parameter(one(3))};
  const std::string listed = attend([&](const auto& columns) {
    return net.Op("reshape2", {{"X", {columns}}, {"ShapeTensor", sizes}});
  });
  // A GPU plan first brings the two sizes that are fed to the host.
  const char* const fused =
      kDevice.is_gpu() ? "fc [assign] [assign] reshape2 self_attention" : kFused;
  EXPECT_EQ(listed, fused);
  const std::string stacked = attend([&](const auto& columns) {
    const auto shape = net.Op("stack", {{"X", sizes}}, {}, "Y");
    return net.Op("reshape2", {{"X", {columns}}, {"Shape", {shape}}});
  });
  EXPECT_EQ(stacked, fused);
}

TEST(FuseAttention, TakesFactorsAnywhere) {
  Layer net;
  std::vector<std::string> qkv(3);
  for (std::string& part : qkv) {
    part = net.Heads(net.Scale(net.Linear(net.x, net.Parameter({kWidth, kWidth}), kWidth)));
  }
  const auto root = net.Parameter(TensorOf({1}, std::vector{1.7f}));
  const auto scores = net.Binary("elementwise_div", net.Scores(qkv[0], qkv[1]), root);
  const auto weights = net.Unary("dropout", net.Unary("softmax", scores),
                                 {{"is_test", true}, {"dropout_prob", 0.25}});
  const auto mixed = net.Binary("matmul", weights, net.Binary("elementwise_mul", qkv[2], root));
  EXPECT_EQ(net.Optimize({net.Transpose(mixed, {0, 2, 1, 3})}), kFused);
}

TEST(FuseAttention, TakesAMaskThatPaddle1AddsAtAxis0) {
  Layer net;
  const auto qkv = net.Projections();
  net.writer().Variable("scores", DataType::kFloat32, {-1, 2, -1, -1});
  net.writer().Op("matmul", {{"X", {qkv[0]}}, {"Y", {qkv[1]}}}, {{"Out", {"scores"}}},
                  {{"transpose_Y", true}, {"alpha", 0.5}});
  const auto masked =
      net.Binary("elementwise_add", "scores", net.Input({2, 2, 5, 5}), {{"axis", int64_t{0}}});
  EXPECT_EQ(net.Optimize({net.Mix(masked, qkv[2])}), kFused);
}

TEST(FuseAttention, TakesAnyMaskThatBroadcasts) {
  for (const Shape& mask : {Shape{2, 2, 5, 5}, {2, 1, 1, 5}, {5}, {5, 1}, {2, 1, 5}, {1}}) {
    Layer net;
    EXPECT_EQ(net.Optimize({net.Attend(net.Projections(), net.Input(mask))}), kFused)
        << ToString(mask);
  }
  Layer single(/*batch=*/1, /*length=*/5, /*heads=*/1);
  EXPECT_TRUE(single.Fuses({single.Attend(single.Slices(), single.Input({3, 2, 1, 5}))}));
}

TEST(FuseAttention, AgreesWhereAllKeysAreMasked) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  constexpr float kLowest = std::numeric_limits<float>::lowest();
  for (const int64_t length : {2, 20}) {
    Layer net(/*batch=*/3, length);
    std::vector<float> mask(3 * length, -kInfinity);
    mask[0] = 0;
    std::fill_n(mask.begin() + length, length, kLowest);
    const auto out = net.Attend(net.Slices(), net.Input(TensorOf({3, 1, 1, length}, mask)));
    const Tensor got = Load(net.Fetching({out})).Run(net.inputs()).at(out);
    const Tensor want =
        Load(net.Fetching({out}), {.device = kDevice, .optimize = false}).Run(net.inputs()).at(out);
    ExpectSame({{out, got.Slice(0, 2)}}, {{out, want.Slice(0, 2)}}, 1e-5);
    for (const Tensor& hidden : {got.Slice(2, 1), want.Slice(2, 1)}) {
      for (const float value : hidden.values<float>()) EXPECT_TRUE(std::isnan(value));
    }
  }
}

TEST(FuseAttention, MergesProjectionsThatShareAWeightOrLackABias) {
  Layer net;
  const auto weight = net.Parameter({kWidth, kWidth});
  const auto out = net.Attend({net.Heads(net.Linear(net.x, weight, kWidth)), net.Project(net.x),
                               net.Heads(net.Binary("matmul_v2", net.x, weight))});
  EXPECT_EQ(net.Optimize({out, net.Linear(net.x, weight, kWidth)}), std::string(kFused) + " fc");
}

TEST(FuseAttention, LeavesWhatIsFetched) {
  Layer net;
  const auto columns = net.Linear(net.x, net.Parameter({kWidth, kWidth}), kWidth);
  const std::vector qkv = {net.Heads(columns), net.Project(net.x), net.Project(net.x)};
  const auto out = net.Attend(qkv);
  EXPECT_TRUE(net.Fuses({out}));
  for (const std::string& inner : {columns, qkv[0], qkv[2], net.weights}) {
    EXPECT_FALSE(net.Fuses({out, inner})) << inner;
  }
}

TEST(FuseAttention, LeavesWhatOnlyLooksLikeIt) {
  Layer net;
  const auto memory = net.Input({2, 5, kWidth});
  EXPECT_FALSE(
      net.Fuses({net.Attend({net.Project(net.x), net.Project(memory), net.Project(memory)})}));
  auto qkv = net.Slices();
  EXPECT_FALSE(net.Fuses({net.Attend({qkv[1], qkv[0], qkv[2]})}));
  qkv = net.Slices();
  EXPECT_FALSE(net.Fuses({net.Attend({qkv[0], net.Scale(qkv[1], /*bias=*/1), qkv[2]})}));
  qkv = net.Slices();
  EXPECT_FALSE(net.Fuses({net.Mix(net.Scores(qkv[0], qkv[1]), qkv[2], /*axis=*/2)}));
}

}  // namespace
}  // namespace scull::test
