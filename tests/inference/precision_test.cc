// What the option refuses, in any build. half_precision_test.cc runs the halves.
#include "tests/harness/device.h"
#include "tests/inference/tagger.h"

namespace scull::test {
namespace {

TEST(Precision, IsParsedByName) {
  EXPECT_EQ(ParsePrecision("fp32"), Precision::kFp32);
  EXPECT_EQ(ParsePrecision("fp16"), Precision::kFp16);
  EXPECT_EQ(ParsePrecision("bf16"), Precision::kBf16);
  ExpectError({"'half'", "fp32, fp16 and bf16"}, [] { ParsePrecision("half"); });
}

TEST(Precision, HalvesNeedAGpuAndGiveNoGradients) {
  ExpectError({"fp16 needs a GPU", "cpu"}, [] { Load(Tagger(), {.precision = Precision::kFp16}); });
  ExpectError({"bf16", "gradients need fp32"}, [] {
    Load(Tagger(),
         {.device = Place::Gpu(), .differentiate = {"scores"}, .precision = Precision::kBf16});
  });
}

}  // namespace
}  // namespace scull::test
