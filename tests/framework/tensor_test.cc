#include "paddle/fluid/framework/tensor.h"

#include "tests/harness/device.h"

namespace scull::test {
namespace {

constexpr DataType kF32 = DataType::kFloat32;

TEST(Lod, HoldsValidOffsetsOnly) {
  const Lod lod = {{0, 2, 3}, {0, 1, 1, 5}};
  EXPECT_EQ(ToString(lod), "{{0, 2, 3}, {0, 1, 1, 5}}");
  EXPECT_EQ(lod, (Lod{{0, 2, 3}, {0, 1, 1, 5}}));
  EXPECT_NE(lod, (Lod{{0, 1, 3}, {0, 1, 1, 5}}));
  lod.CheckCovers(5);
  ExpectError({"level 1 end at 5, but there are 6 rows"}, [&] { lod.CheckCovers(6); });
  ExpectError({"level 0 end at 3", "2 sequences"}, [] { Lod{{0, 3}, {0, 1, 2}}.CheckCovers(2); });
  ExpectError({"must start at 0, got 1"}, [] { Lod{{1, 2}}; });
  ExpectError({"must not decrease", "1 follows 2"}, [] { Lod{{0, 2, 1}}; });
  ExpectError({"are empty"}, [] { Lod{Offsets()}; });
}

TEST(Tensor, BorrowsWithoutCopyingAndWillNotOutgrowThat) {
  const CpuContext cpu(1);
  float memory[6] = {};
  Tensor tensor = Tensor::Borrow(memory, {2, 3});
  tensor.Resize(cpu, kF32, {2, 3});
  tensor.matrix<float>()[1][2] = 7;
  EXPECT_EQ(memory[5], 7);
  ExpectError({"expected float32[3, 3]", "borrowed"}, [&] { tensor.Resize(cpu, kF32, {3, 3}); });
  ExpectError({"expected int32 elements"}, [&] { tensor.data<int32_t>(); });
}

TEST(Tensor, ReusesOnlyMemoryThatItDoesNotShare) {
  const CpuContext cpu(1);
  Tensor tensor(kF32, {8});
  const std::byte* first = tensor.raw_data();
  tensor.Resize(cpu, kF32, {2, 2});
  EXPECT_EQ(tensor.raw_data(), first);
  const Tensor copy = tensor;
  tensor.Resize(cpu, kF32, {3});
  EXPECT_NE(tensor.raw_data(), first);
  EXPECT_EQ(copy.raw_data(), first);
}

TEST(Tensor, ViewsShareTheirElements) {
  const CpuContext cpu(1);
  const int32_t memory[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  const Tensor tensor = Tensor::Borrow(memory, {3, 4}).WithLod({{0, 1, 3}});
  const Tensor middle = tensor.Columns(1, 2);
  EXPECT_EQ(middle.lod(), tensor.lod());
  EXPECT_EQ(tensor.Reshape({3, 2, 2}).lod(), tensor.lod());
  EXPECT_TRUE(tensor.Reshape({12}).lod().empty());
  ExpectError({"expected contiguous rows"}, [&] { middle.data<int32_t>(); });
  ExpectError({"not contiguous"}, [&] { middle.Reshape({6}); });
  ExpectError({"cannot take 3 rows from row 1"}, [&] { tensor.Slice(1, 3); });

  const Tensor packed = middle.Slice(1, 2).CopyTo(cpu, Place::Cpu());
  const auto values = packed.values<int32_t>();
  EXPECT_EQ(std::vector(values.begin(), values.end()), (std::vector{5, 6, 9, 10}));
}

TEST(Tensor, KnowsWhichViewsOverlap) {
  const Tensor tensor(kF32, {3, 6});
  EXPECT_TRUE(tensor.Overlaps(tensor.Slice(2, 1)));
  EXPECT_TRUE(tensor.Columns(0, 3).Overlaps(tensor.Columns(2, 2).Slice(1, 2)));
  EXPECT_FALSE(tensor.Columns(0, 3).Overlaps(tensor.Columns(3, 3)));
  EXPECT_FALSE(tensor.Slice(1, 2).Overlaps(tensor.Slice(0, 1)));
  EXPECT_FALSE(tensor.Overlaps(tensor.Slice(1, 0)));
}

TEST(Tensor, RefusesShapesThatCannotExist) {
  ExpectError({"cannot have the shape [2, -1]"}, [] { Tensor(kF32, {2, -1}); });
  ExpectError({"too large to address"}, [] {
    Tensor(kF32, {0, int64_t{1} << 40, int64_t{1} << 40});
  });
  ExpectError({"at most 9 dimensions"}, [] { Shape{1, 1, 1, 1, 1, 1, 1, 1, 1, 1}; });
  ExpectError({"a scalar cannot have a LoD"}, [] { Tensor(kF32, {}).set_lod({{0, 0}}); });
}

}  // namespace
}  // namespace scull::test
