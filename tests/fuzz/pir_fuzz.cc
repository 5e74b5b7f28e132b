// The reader of PIR.
#include "paddle/fluid/framework/io/model_reader.h"
#include "tests/framework/io/pir_writer.h"
#include "tests/fuzz/fuzz_files.h"
#include "tests/fuzz/fuzz_target.h"

namespace scull::test::fuzz {

std::vector<std::string> Seeds() {
  using namespace pir;  // NOLINT(google-build-using-namespace)
  const std::string branch = Op(
      "1.if", {4}, {Result(5)}, {},
      {Region({Op("1.scale", {-1, 2}, {Result(6)}, {Attr("bias", "0.a_f32", "0.5")}), Yield({6})}),
       Region({Yield({-1})})});
  const std::string loop =
      Op("1.while", {1, 2}, {Result(3)}, {},
         {Region({Op("1.less_than", {-1, 2}, {Result(4)}), branch, Yield({4, 5})}, {-1})});
  return WithExtraFiles(
      {Program({Data(1, "x"), Full(2, "1"), loop, Fetch(3)}),
       Program({Data(1, "x"), Op("0.combine", {1, 1}, {Result(2, ListType(2))}), Full(3, "0"),
                Op("1.concat", {2, 3}, {Result(4)}), Op("0.split", {2}, {Result(5), Result(6)}),
                FullIntArray(7, {2, -1}), Op("1.reshape", {4, 7}, {Result(8)}),
                Op("1.transpose", {8}, {Result(9)}, {ArrayAttr("perm", {1, 0})}), Fetch(9, 0),
                Fetch(6, 1)}),
       Program({Parameter(1, "w", TensorType("f32", "2,2")), Op("1.unknown", {1}, {Result(2)}),
                Fetch(2)})},
      {"inference.json", "model.json"});
}

void Try(std::string_view input) { CountUses(ReadModel(Stage("inference.json", input), kLimits)); }

}  // namespace scull::test::fuzz
