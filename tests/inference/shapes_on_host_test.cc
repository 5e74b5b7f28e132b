#include <gtest/gtest.h>

#include "tests/inference/optimized.h"

namespace scull::test {
namespace {

using Integers = std::vector<int64_t>;

// "rows" is the first size of the input "x".
ProgramEncoder CountRows() {
  ProgramEncoder writer;
  writer.Input("x", DataType::kFloat32, {-1, 2, 3});
  writer.Parameter("minus_one", TensorOf<int64_t>({1}, {-1}));
  writer.Op("shape", {{"Input", {"x"}}}, {{"Out", {"sizes"}}}, {{"dtype", int64_t{3}}});
  writer.Op("slice", {{"Input", {"sizes"}}}, {{"Out", {"rows"}}},
            {{"axes", Integers{0}}, {"starts", Integers{0}}, {"ends", Integers{1}}});
  return writer;
}

std::string Placed(const ProgramEncoder& writer, Place device = Place::Gpu()) {
  Random random;
  return Optimized(writer, {{"x", RandomTensor(random, {4, 2, 3})}}, {}, device);
}

TEST(ShapesOnHost, ReachAReshapeWithoutTheDevice) {
  ProgramEncoder writer = CountRows();
  writer.Op("concat", {{"X", {"rows", "minus_one"}}}, {{"Out", {"flat"}}});
  writer.Op("reshape2", {{"X", {"x"}}, {"Shape", {"flat"}}}, {{"Out", {"y"}}});
  writer.Op("reshape2", {{"X", {"y"}}, {"ShapeTensor", {"minus_one", "rows"}}}, {{"Out", {"z"}}});
  writer.Output("z");
  writer.Output("flat");
  EXPECT_EQ(Placed(writer), "[shape] [slice] [concat] reshape2 [assign] reshape2");
  EXPECT_EQ(Placed(writer, Place::Cpu()), "shape slice concat reshape2 reshape2");
}

TEST(ShapesOnHost, AreUploadedOnceForKernels) {
  ProgramEncoder writer = CountRows();
  writer.Op("elementwise_add", {{"X", {"rows"}}, {"Y", {"minus_one"}}}, {{"Out", {"last"}}});
  writer.Op("gather", {{"X", {"x"}}, {"Index", {"last"}}}, {{"Out", {"y"}}});
  writer.Op("expand_v2", {{"X", {"last"}}, {"Shape", {"sizes"}}}, {{"Out", {"wide"}}});
  writer.Op("elementwise_add", {{"X", {"wide"}}, {"Y", {"minus_one"}}}, {{"Out", {"z"}}});
  writer.Output("y");
  writer.Output("z");
  EXPECT_EQ(Placed(writer),
            "[shape] [slice] [elementwise_add] memcpy_h2d gather expand_v2 elementwise_add");
}

TEST(ShapesOnHost, AreCarriedThroughALoopOnTheDevice) {
  ProgramEncoder writer = CountRows();
  writer.Op("assign", {{"X", {"minus_one"}}}, {{"Out", {"step"}}});
  writer.Op("assign", {{"X", {"rows"}}}, {{"Out", {"kept"}}});
  writer.Op("less_than", {{"X", {"step"}}, {"Y", {"rows"}}}, {{"Out", {"again"}}});
  writer.BeginBody();
  writer.Op("increment", {{"X", {"step"}}}, {{"Out", {"step"}}});
  writer.Op("less_than", {{"X", {"step"}}, {"Y", {"kept"}}}, {{"Out", {"again"}}});
  writer.Op("elementwise_add", {{"X", {"rows"}}, {"Y", {"minus_one"}}}, {{"Out", {"kept"}}});
  const ProgramEncoder::Body body = writer.EndBody();
  writer.Op("while", {{"Condition", {"again"}}}, {}, {{"sub_block", body}});
  writer.Output("step");
  EXPECT_TRUE(Placed(writer).ends_with("while increment less_than [elementwise_add] memcpy_h2d"));
}

}  // namespace
}  // namespace scull::test
