#include "tests/inference/tagger.h"

#include <gtest/gtest.h>

namespace scull::test {
namespace {

constexpr int64_t kUnits = 20;
constexpr int64_t kTags = 5;

void Dense(ProgramEncoder& writer, Random& random, const std::string& x, const Shape& shape,
           const std::string& name, const std::string& out) {
  writer.Parameter(name + ".w", RandomTensor(random, shape));
  writer.Parameter(name + ".b", RandomTensor(random, {shape[1]}));
  writer.Op("mul", {{"X", {x}}, {"Y", {name + ".w"}}}, {{"Out", {name + ".product"}}});
  writer.Op("elementwise_add", {{"X", {name + ".product"}}, {"Y", {name + ".b"}}}, {{"Out", {out}}},
            {{"axis", int64_t{1}}});
}

void Layer(ProgramEncoder& writer, Random& random, const std::string& x, int64_t width,
           const std::string& out) {
  for (const bool reverse : {false, true}) {
    const std::string name = out + (reverse ? ".backward" : ".forward");
    Dense(writer, random, x, {width, 3 * kUnits}, name, name + ".gates");
    writer.Parameter(name + ".gru.w", RandomTensor(random, {kUnits, 3 * kUnits}));
    writer.Parameter(name + ".gru.b", RandomTensor(random, {1, 3 * kUnits}));
    writer.Op("gru",
              {{"Input", {name + ".gates"}},
               {"Weight", {name + ".gru.w"}},
               {"Bias", {name + ".gru.b"}},
               {"H0", {}}},
              {{"Hidden", {name + ".hidden"}}, {"BatchGate", {name + ".unused"}}},
              {{"is_reverse", reverse}});
  }
  writer.Op("concat", {{"X", {out + ".forward.hidden", out + ".backward.hidden"}}},
            {{"Out", {out}}}, {{"axis", int64_t{1}}});
}

}  // namespace

Model Load(const ProgramEncoder& writer, const ModelOptions& options) {
  const TemporaryFolder folder;
  return Model(writer.Save(folder.path()), options);
}

Tensor RandomTensor(Random& random, const Shape& shape) {
  const Array array = random.Values(DataType::kFloat32, shape, -0.5, 0.5);
  return TensorOf<float>(shape, {array.values.begin(), array.values.end()});
}

ProgramEncoder Tagger(bool with_offsets) {
  Random random;
  ProgramEncoder writer;
  writer.Input("words", DataType::kInt64, {-1, 1}, 1);
  writer.Parameter("table", RandomTensor(random, {kVocabulary, 12}));
  writer.Op("lookup_table", {{"Ids", {"words"}}, {"W", {"table"}}}, {{"Out", {"embedded"}}});
  if (with_offsets) {
    writer.Input("offsets", DataType::kFloat32, {-1, 12});
    writer.Op("elementwise_add", {{"X", {"embedded"}}, {"Y", {"offsets"}}},
              {{"Out", {"embedded"}}});
  }
  Layer(writer, random, "embedded", 12, "l1");
  Layer(writer, random, "l1", 2 * kUnits, "l2");
  Dense(writer, random, "l2", {2 * kUnits, kTags}, "head", "scores");
  writer.Parameter("transition", RandomTensor(random, {kTags + 2, kTags}));
  writer.Op("crf_decoding", {{"Emission", {"scores"}}, {"Transition", {"transition"}}},
            {{"ViterbiPath", {"path"}}});
  writer.Op("scale", {{"X", {"path"}}}, {{"Out", {"tags"}}}, {{"scale", 1.0}});
  writer.Output("scores");
  writer.Output("tags");
  return writer;
}

Tensor Sentences(const std::vector<int64_t>& lengths, uint64_t seed) {
  const Array ids = Random(seed).Ragged(DataType::kInt64, lengths, 1, 0, kVocabulary);
  return TensorOf<int64_t>(ids.shape, {ids.values.begin(), ids.values.end()}).WithLod(ids.lod);
}

void ExpectSame(const TensorMap& got, const TensorMap& want, float tolerance) {
  ASSERT_EQ(got.size(), want.size());
  for (const auto& [name, expected] : want) {
    SCOPED_TRACE(name);
    const Tensor& actual = got.at(name);
    ASSERT_EQ(ToString(actual), ToString(expected));
    ASSERT_EQ(actual.lod(), expected.lod());
    for (int64_t i = 0; i < actual.numel(); ++i) {
      if (IsFloat(actual.dtype())) {
        ASSERT_NEAR(actual.data<float>()[i], expected.data<float>()[i], tolerance) << i;
      } else {
        ASSERT_EQ(actual.data<int64_t>()[i], expected.data<int64_t>()[i]) << i;
      }
    }
  }
}

}  // namespace scull::test
