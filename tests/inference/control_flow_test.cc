#include "tests/harness/device.h"
#include "tests/inference/tagger.h"

namespace scull::test {
namespace {

// powers[i] = 2^i x for i from 0 to `turns`. Gives the entry `pick`, and the last x.
ProgramEncoder Doubling() {
  ProgramEncoder writer;
  writer.Input("x", DataType::kFloat32, {-1, 1}, 1);
  writer.Input("turns", DataType::kInt64, {1});
  writer.Input("pick", DataType::kInt64, {1});
  writer.TensorArray("powers");
  writer.Variable("i", DataType::kInt64, {1});
  const auto record = [&] {
    writer.Op("write_to_array", {{"X", {"x"}}, {"I", {"i"}}}, {{"Out", {"powers"}}});
    writer.Op("less_than", {{"X", {"i"}}, {"Y", {"turns"}}}, {{"Out", {"more"}}});
  };
  writer.Op("scale", {{"X", {"turns"}}}, {{"Out", {"i"}}}, {{"scale", 0.0}});
  record();
  writer.BeginBody();
  writer.Op("scale", {{"X", {"x"}}}, {{"Out", {"x"}}}, {{"scale", 2.0}});
  writer.Op("scale", {{"X", {"i"}}}, {{"Out", {"i"}}}, {{"bias", 1.0}});
  record();
  writer.Op("while", {{"Condition", {"more"}}}, {}, {{"sub_block", writer.EndBody()}});
  writer.Op("read_from_array", {{"X", {"powers"}}, {"I", {"pick"}}}, {{"Out", {"picked"}}});
  writer.Output("picked");
  writer.Output("x");
  return writer;
}

Tensor Rows(float first, float second) {
  return TensorOf<float>({2, 1}, {first, second}).WithLod({{0, 1, 2}});
}

TEST(ControlFlow, ALoopCarriesTensorsAndArrays) {
  const Model model = Load(Doubling());
  const auto run = [&](int64_t turns, int64_t pick) {
    return model.Run({{"x", Rows(1, 3)},
                      {"turns", TensorOf<int64_t>({1}, {turns})},
                      {"pick", TensorOf<int64_t>({1}, {pick})}});
  };
  ExpectSame(run(5, 2), {{"picked", Rows(4, 12)}, {"x", Rows(32, 96)}}, 0);
  ExpectError({"read_from_array", "entry 3 of an array of 3"}, [&] { run(2, 3); });
  ExpectSame(run(0, 0), {{"picked", Rows(1, 3)}, {"x", Rows(1, 3)}}, 0);
  ExpectError({"has no gradient"}, [] { Load(Doubling(), {.differentiate = {"x"}}); });
}

TEST(ControlFlow, ALoopThatCannotEndIsRefused) {
  ProgramEncoder writer;
  writer.Input("x", DataType::kFloat32, {1});
  writer.Input("more", DataType::kBool, {1});
  writer.BeginBody();
  writer.Op("scale", {{"X", {"x"}}}, {{"Out", {"x"}}}, {{"scale", 2.0}});
  writer.Op("while", {{"Condition", {"more"}}}, {}, {{"sub_block", writer.EndBody()}});
  writer.Output("x");
  ExpectError({"while", "never writes Condition"}, [&] { Load(writer); });
}

}  // namespace
}  // namespace scull::test
