#include "paddle/fluid/framework/limits.h"

#include "paddle/fluid/platform/allocation_limit.h"
#include "tests/framework/io/pir_writer.h"
#include "tests/harness/device.h"
#include "tests/inference/tagger.h"

namespace scull::test {
namespace {

Tensor Integer(int64_t value) { return TensorOf<int64_t>({1}, {value}); }

// Counts to `turns`, and keeps each step in an array.
ProgramEncoder Counting() {
  ProgramEncoder writer;
  writer.Input("turns", DataType::kInt64, {1});
  writer.TensorArray("steps");
  const auto test = [&] {
    writer.Op("write_to_array", {{"X", {"i"}}, {"I", {"i"}}}, {{"Out", {"steps"}}});
    writer.Op("less_than", {{"X", {"i"}}, {"Y", {"turns"}}}, {{"Out", {"more"}}});
  };
  writer.Op("scale", {{"X", {"turns"}}}, {{"Out", {"i"}}}, {{"scale", 0.0}});
  test();
  writer.BeginBody();
  writer.Op("scale", {{"X", {"i"}}}, {{"Out", {"i"}}}, {{"bias", 1.0}});
  test();
  writer.Op("while", {{"Condition", {"more"}}}, {}, {{"sub_block", writer.EndBody()}});
  writer.Op("read_from_array", {{"X", {"steps"}}, {"I", {"turns"}}}, {{"Out", {"last"}}});
  writer.Output("last");
  return writer;
}

TEST(Limits, AreReadFromText) {
  const Limits limits = ParseLimits("tensor_bytes=64G,nesting=3");
  EXPECT_EQ(limits.tensor_bytes, int64_t{64} << 30);
  EXPECT_EQ(limits.nesting, 3);
  EXPECT_EQ(limits.program_bytes, Limits().program_bytes);
  ExpectError({"'rank'", "loop_iterations"}, [] { ParseLimits("rank=12"); });
  ExpectError({"NAME=VALUE"}, [] { ParseLimits("nesting"); });
  ExpectError({"'1.5G'"}, [] { ParseLimits("tensor_bytes=1.5G"); });
  ExpectError({"from 0 to 256"}, [] { ParseLimits("nesting=1K"); });
}

TEST(Limits, BoundWhatIsRead) {
  ExpectError({"nested 1 deep", "nesting of 0"},
              [] { Load(Counting(), {.limits = {.nesting = 0}}); });
  ExpectError({"inference.pdmodel", "--limits=program_bytes=N"},
              [] { Load(Tagger(), {.limits = {.program_bytes = 100}}); });
  ExpectError({"inference.pdiparams", "tensor_bytes of 100"},
              [] { Load(Tagger(), {.limits = {.tensor_bytes = 100}}); });
}

TEST(Limits, CountAListEachTimeThatItIsRead) {
  const std::vector<int> members(1000, 1);
  const std::vector<int> lists(1000, 2);
  const TemporaryFolder folder;
  pir::Save(folder,
            pir::Program({pir::Data(1, "x"), pir::Op("0.combine", members, {pir::Result(2)}),
                          pir::Op("1.any", lists, {pir::Result(3)}), pir::Fetch(3)}));
  ExpectError({"lists unfold", "program_bytes"},
              [&] { const Model model(folder.path(), {.limits = {.program_bytes = 100'000}}); });
}

TEST(Limits, CountTheTurnsOfEachRun) {
  constexpr int64_t kTurns = 5000;  // more steps than an arena lays out
  const Model model = Load(Counting(), {.limits = {.loop_iterations = kTurns}});
  ExpectError({"while", "loop_iterations of 5000"}, [&] {
    model.Run({{"turns", Integer(kTurns + 1)}});
  });
  ExpectSame(model.Run({{"turns", Integer(kTurns)}}), {{"last", Integer(kTurns)}}, 0);
}

TEST(Limits, AnAbsurdShapeLeavesTheModelUsable) {
  ProgramEncoder writer;
  writer.Input("size", DataType::kInt64, {1});
  writer.Op("fill_constant", {{"ShapeTensor", {"size"}}}, {{"Out", {"ones"}}},
            {{"value", 1.0}, {"dtype", 5}});
  writer.Op("reduce_sum", {{"X", {"ones"}}}, {{"Out", {"sum"}}}, {{"reduce_all", true}});
  writer.Output("sum");
  const Model model = Load(writer);
  ExpectError({"fill_constant", "400000000000 bytes", "tensor_bytes"}, [&] {
    model.Run({{"size", Integer(100'000'000'000)}});
  });
  EXPECT_EQ(model.Run({{"size", Integer(7)}}).at("sum").values<float>()[0], 7);
}

TEST(Limits, BoundTheOtherAxesOfAnEmptyTensor) {
  const AllocationLimit limit(4096);
  const Tensor empty(DataType::kFloat32, {1024, 0});
  ExpectError({"[1025, 0]", "tensor_bytes"}, [] { Tensor(DataType::kFloat32, {1025, 0}); });
  ExpectError({"[0, 64, 64]", "tensor_bytes"}, [&] { (void)empty.Reshape({0, 64, 64}); });
}

}  // namespace
}  // namespace scull::test
