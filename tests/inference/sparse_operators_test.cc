// What recorded cases cannot show: operators that draw, and gradients that are SelectedRows.
#include <gmock/gmock.h>

#include <algorithm>

#include "tests/harness/device.h"
#include "tests/inference/tagger.h"

namespace scull::test {
namespace {

using testing::ElementsAre;

std::vector<int64_t> Integers(const Tensor& tensor) {
  return {tensor.values<int64_t>().begin(), tensor.values<int64_t>().end()};
}

TEST(SparseOperators, NceDrawsAnewInEachRunAndItsGradientHasThoseRows) {
  Random random;
  ProgramEncoder writer;
  writer.Input("x", DataType::kFloat32, {-1, 3});
  writer.Input("label", DataType::kInt64, {-1, 1});
  writer.Parameter("w", RandomTensor(random, {500, 3}));
  writer.Variable("samples", DataType::kInt64, {-1, 11});
  writer.Op("nce", {{"Input", {"x"}}, {"Label", {"label"}}, {"Weight", {"w"}}},
            {{"Cost", {"cost"}}, {"SampleLabels", {"samples"}}},
            {{"num_total_classes", int64_t{500}}, {"is_sparse", true}});
  writer.Output("cost");
  writer.Output("samples");
  const ModelOptions options = {
      .device = kDevice, .differentiate = {"cost"}, .sparse_gradients = true};
  const TensorMap inputs = {{"x", RandomTensor(random, {2, 3})},
                            {"label", TensorOf<int64_t>({2, 1}, {7, 499})},
                            {"cost@GRAD", RandomTensor(random, {2, 1})}};
  const Model model = Load(writer, options);
  const TensorMap first = model.Run(inputs);
  std::vector<int64_t> samples = Integers(first.at("samples"));
  EXPECT_NE(Integers(model.Run(inputs).at("samples")), samples);
  ExpectSame(Load(writer, options).Run(inputs), first, 0);
  std::sort(samples.begin(), samples.end());
  samples.erase(std::unique(samples.begin(), samples.end()), samples.end());
  EXPECT_EQ(Integers(first.at("w@GRAD@rows")), samples);
}

TEST(SparseOperators, SampleLogitsDrawsDistinctClasses) {
  ProgramEncoder writer;
  writer.Input("logits", DataType::kFloat32, {-1, 4});
  writer.Input("label", DataType::kInt64, {-1, 1});
  writer.Op("sample_logits", {{"Logits", {"logits"}}, {"Labels", {"label"}}},
            {{"SampledLogits", {"out"}}}, {{"num_samples", int64_t{4}}});
  writer.Output("out");
  const TensorMap outputs = Load(writer, {.device = kDevice, .differentiate = {"out"}})
                                .Run({{"logits", TensorOf<float>({1, 4}, {1, 2, 3, 4})},
                                      {"label", TensorOf<int64_t>({1, 1}, {2})},
                                      {"out@GRAD", TensorOf({1, 5}, std::vector<float>(5, 1))}});
  const auto out = outputs.at("out").values<float>();
  EXPECT_EQ(std::count(out.begin(), out.end(), -1e20F), 1);
  EXPECT_THAT(outputs.at("logits@GRAD").values<float>(), ElementsAre(1, 1, 2, 1));
}

}  // namespace
}  // namespace scull::test
