#include <gmock/gmock.h>

#include "paddle/fluid/framework/io/pir_operators.h"
#include "paddle/fluid/operators/builtin_operators.h"
#include "tests/framework/io/pir_writer.h"
#include "tests/harness/device.h"
#include "tests/inference/tagger.h"

namespace scull::test::pir {
namespace {

Model Open(const Texts& ops, const ModelOptions& options) {
  const TemporaryFolder folder;
  return Model(Save(folder, Program(ops)), options);
}

Tensor Floats(const std::vector<float>& values) { return TensorOf({std::ssize(values)}, values); }

Tensor Flag(bool value) { return TensorOf<bool>({}, {value}); }

std::string Less(int x, int y, int id) {
  return Op("1.less_than", {x, y}, {Result(id, TensorType("bool"))});
}

// The parameter is whether to optimize.
class PirModelTest : public testing::TestWithParam<bool> {
 protected:
  const ModelOptions options_ = {.device = kDevice, .optimize = GetParam()};
};

INSTANTIATE_TEST_SUITE_P(, PirModelTest, testing::Bool());

TEST_P(PirModelTest, OnlyTheTakenBranchRuns) {
  const Model model = Open(
      {Data(1, "x"), Data(2, "y"), Data(3, "adds", TensorType("bool", "")),
       Op("1.if", {3}, {Result(4), Result(5)}, {},
          {Region({Op("1.add", {1, 2}, {Result(6)}), Yield({6, 6})}), Region({Yield({2, 1})})}),
       Fetch(4, 0), Fetch(5, 1)},
      options_);
  const Tensor x = Floats({1, 2});
  const Tensor longer = Floats({1, 2, 3});
  ExpectSame(model.Run({{"x", x}, {"y", x}, {"adds", Flag(true)}}),
             {{"out0", Floats({2, 4})}, {"out1", Floats({2, 4})}}, 0);
  ExpectError({"add (output %6)"}, [&] {
    model.Run({{"x", x}, {"y", longer}, {"adds", Flag(true)}});
  });
  ExpectSame(model.Run({{"x", x}, {"y", longer}, {"adds", Flag(false)}}),
             {{"out0", longer}, {"out1", x}}, 0);
}

// While a < limit: a, b = b, (a < 3 ? a + b : 2 b).
TEST_P(PirModelTest, ALoopTestsFirstAndMayHoldABranch) {
  const std::string branch =
      Op("1.if", {8}, {Result(9)}, {},
         {Region({Op("1.add", {-1, -2}, {Result(10)}), Yield({10})}),
          Region({Full(11, "2"), Op("1.scale", {-2, 11}, {Result(12)}), Yield({12})})});
  const std::string body =
      Region({Less(-1, 3, 8), branch, Less(-2, 1, 13), Yield({13, -2, 9})}, {-1, -2});
  const Model model =
      Open({Data(1, "limit"), Full(2, "1"), Full(3, "3"), Less(2, 1, 4),
            Op("1.while", {4, 2, 2}, {Result(5), Result(6)}, {}, {body}), Fetch(5, 0), Fetch(6, 1)},
           options_);
  ExpectSame(model.Run({{"limit", Floats({10})}}), {{"out0", Floats({10})}, {"out1", Floats({20})}},
             0);
  ExpectSame(model.Run({{"limit", Floats({1})}}), {{"out0", Floats({1})}, {"out1", Floats({1})}},
             0);
}

TEST_P(PirModelTest, AComputedShapeReachesItsOperator) {
  const Model model =
      Open({Data(1, "x"), Data(2, "like", TensorType("f32", "-1,-1")),
            Op("1.shape64", {2}, {Result(3, TensorType("i64"))}),
            Op("1.reshape", {1, 3}, {Result(4)}), FullIntArray(5, {7, 8}),
            Op("1.add", {3, 5}, {Result(6, TensorType("i64"))}), Fetch(4, 0), Fetch(6, 1)},
           options_);
  ExpectSame(model.Run({{"x", Floats({1, 2})}, {"like", TensorOf<float>({2, 1}, {0, 0})}}),
             {{"out0", TensorOf<float>({2, 1}, {1, 2})}, {"out1", TensorOf<int64_t>({2}, {9, 9})}},
             0);
}

TEST(PirModel, ABranchHasNoGradientEvenIfItOnlyYields) {
  const std::string branch = Region({Yield({1})});
  const Texts ops = {Data(1, "x"), Data(2, "c", TensorType("bool")),
                     Op("1.if", {2}, {Result(3)}, {}, {branch, branch}), Fetch(3)};
  ExpectError({"if has no gradient"},
              [&] { Open(ops, {.device = kDevice, .differentiate = {"out0"}}); });
}

TEST(PirModel, APlanListsEveryUnknownOp) {
  const Texts ops = {Data(1, "x"), Op("1.gru", {1}, {Result(2)}), Op("1.fft_c2c", {2}, {Result(3)}),
                     Fetch(3)};
  ExpectError({"lacks: fft_c2c, gru"}, [&] { Open(ops, {.device = kDevice}); });
}

TEST(PirModel, EveryOpOfTheTableHasAnOperator) {
  for (const io::PirOperator& row : io::PirOperators()) {
    EXPECT_TRUE(operators::BuiltinOperators().Has(row.type)) << row.name;
    EXPECT_EQ(io::FindPirOperator(row.name, row.operand_count()), &row) << row.name;
  }
}

}  // namespace
}  // namespace scull::test::pir
