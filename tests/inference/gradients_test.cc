#include <numeric>

#include "tests/harness/device.h"
#include "tests/inference/tagger.h"

namespace scull::test {
namespace {

std::vector<float> Floats(const Tensor& tensor) {
  return {tensor.values<float>().begin(), tensor.values<float>().end()};
}

// y = 3 (table[ids] + table[ids] + x), and z = x + unreached.
ProgramEncoder TwoLookUps() {
  ProgramEncoder writer;
  writer.Input("ids", DataType::kInt64, {-1});
  writer.Input("x", DataType::kFloat32, {-1, 1});
  writer.Parameter("table", TensorOf<float>({4, 1}, {1, 2, 3, 4}));
  writer.Parameter("unreached", TensorOf<float>({1}, {9}));
  for (const char* out : {"a", "b"}) {
    writer.Op("lookup_table_v2", {{"Ids", {"ids"}}, {"W", {"table"}}}, {{"Out", {out}}},
              {{"is_sparse", true}});
  }
  writer.Op("elementwise_add", {{"X", {"a"}}, {"Y", {"b"}}}, {{"Out", {"y"}}});
  writer.Op("elementwise_add", {{"X", {"y"}}, {"Y", {"x"}}}, {{"Out", {"y"}}});
  writer.Op("scale", {{"X", {"y"}}}, {{"Out", {"y"}}}, {{"scale", 3.0}, {"bias", 0.0}});
  writer.Op("elementwise_add", {{"X", {"x"}}, {"Y", {"unreached"}}}, {{"Out", {"z"}}});
  writer.Output("y");
  writer.Output("z");
  return writer;
}

TEST(Gradients, SumOverFanOutAndAreZeroWhereNoSeedReaches) {
  const TensorMap inputs = {{"ids", TensorOf<int64_t>({3}, {3, 1, 3})},
                            {"x", TensorOf<float>({3, 1}, {0, 0, 0})},
                            {"y@GRAD", TensorOf<float>({3, 1}, {1, 10, 100})}};
  const TensorMap dense =
      Load(TwoLookUps(), {.device = kDevice, .differentiate = {"y"}}).Run(inputs);
  EXPECT_EQ(Floats(dense.at("y")), (std::vector<float>{24, 12, 24}));
  EXPECT_EQ(Floats(dense.at("x@GRAD")), (std::vector<float>{3, 30, 300}));
  EXPECT_EQ(Floats(dense.at("table@GRAD")), (std::vector<float>{0, 60, 0, 606}));
  EXPECT_EQ(Floats(dense.at("unreached@GRAD")), std::vector<float>{0});
  EXPECT_FALSE(dense.contains("ids@GRAD"));

  const TensorMap sparse =
      Load(TwoLookUps(), {.device = kDevice, .differentiate = {"y"}, .sparse_gradients = true})
          .Run(inputs);
  EXPECT_EQ(Floats(sparse.at("table@GRAD")), (std::vector<float>{60, 606}));
  const auto rows = sparse.at("table@GRAD@rows").values<int64_t>();
  EXPECT_EQ(std::vector(rows.begin(), rows.end()), (std::vector<int64_t>{1, 3}));
}

TEST(Gradients, OfATaggerMatchACentralDifference) {
  // Each word has its own offset from its embedding, so that the gradient crosses every layer.
  ProgramEncoder writer = Tagger(/*with_offsets=*/true);
  const Model plain = Load(writer);
  Random random;
  const Tensor words = Sentences({3, 0, 4});
  const Tensor offsets = RandomTensor(random, {7, 12});
  const Tensor direction = RandomTensor(random, {7, 12});
  const Tensor seed = RandomTensor(random, {7, 5});
  const auto dot = [](const Tensor& a, const Tensor& b) {
    return std::inner_product(a.data<float>(), a.data<float>() + a.numel(), b.data<float>(), 0.0);
  };
  const auto loss = [&](float step) {
    std::vector<float> moved = Floats(offsets);
    for (size_t i = 0; i < moved.size(); ++i) moved[i] += step * direction.data<float>()[i];
    return dot(
        plain.Run({{"words", words}, {"offsets", TensorOf(offsets.shape(), moved)}}).at("scores"),
        seed);
  };
  // crf_decoding has no gradient, but no seed reaches it either.
  const TensorMap got = Load(writer, {.device = kDevice, .differentiate = {"scores"}})
                            .Run({{"words", words}, {"offsets", offsets}, {"scores@GRAD", seed}});
  const double slope = (loss(0.01) - loss(-0.01)) / 0.02;
  EXPECT_GT(std::abs(slope), 0.05);
  EXPECT_NEAR(dot(got.at("offsets@GRAD"), direction), slope, 2e-4);
}

TEST(Gradients, AreRefusedWithTheReason) {
  ExpectError({"crf_decoding has no gradient"},
              [] { Load(Tagger(), {.differentiate = {"tags"}}); });
  ExpectError({"cannot differentiate 'l1'"}, [] { Load(Tagger(), {.differentiate = {"l1"}}); });
  ExpectError({"'scores' twice"}, [] { Load(Tagger(), {.differentiate = {"scores", "scores"}}); });
  const Model model = Load(Tagger(), {.device = kDevice, .differentiate = {"scores"}});
  ExpectError({"must have shape [2, 5]", "float32[1, 1]"}, [&] {
    model.Run({{"words", Sentences({2})}, {"scores@GRAD", TensorOf<float>({1, 1}, {1})}});
  });
}

}  // namespace
}  // namespace scull::test
