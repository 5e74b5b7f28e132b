#include "paddle/fluid/framework/generator.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>

namespace scull::test {
namespace {

constexpr uint64_t kOnes = ~uint64_t{0};

TEST(Generator, GivesThePublishedAnswersOfPhilox) {
  const auto expect = [](RandomStream stream, uint64_t index, RandomBits want) {
    EXPECT_EQ(stream[index].low, want.low);
    EXPECT_EQ(stream[index].high, want.high);
  };
  expect({0, 0}, 0, {0xe169c58d'6627e8d5, 0x9b00dbd8'bc57ac4c});
  expect({kOnes, kOnes}, kOnes, {0x41c83b0e'408f276d, 0x6d5451fd'a20bc7c6});
  expect({0x299f31d0'a4093822, 0x03707344'13198a2e}, 0x85a308d3'243f6a88,
         {0x94fdcceb'd16cfe09, 0x24126ea1'5001e420});
}

TEST(Generator, ResumesFromItsSeedAndCounter) {
  Generator generator(7);
  const uint64_t first = generator.NextStream()[0].low;
  Generator restored(generator.seed(), generator.counter());
  const uint64_t second = generator.NextStream()[0].low;
  EXPECT_NE(first, second);
  EXPECT_EQ(restored.NextStream()[0].low, second);
  EXPECT_NE(Generator(8).NextStream()[0].low, first);
}

TEST(Generator, MapsWordsIntoRanges) {
  EXPECT_EQ(ToUnitInterval(0), 0);
  EXPECT_EQ(ToUnitInterval(kOnes), std::nextafter(1.0, 0.0));
  EXPECT_EQ(ToIntegerBelow(kOnes, kOnes), kOnes - 1);
  EXPECT_EQ(ToIntegerBelow(kOnes, 1), 0U);
  EXPECT_EQ(ToIntegerBelow(uint64_t{3} << 62, 4'000'000'000'004), 3'000'000'000'003U);
}

TEST(Generator, NeighbouringDrawsAndStreamsAreIndependent) {
  constexpr int kEach = 200;
  Generator generator(1);
  const RandomStream a = generator.NextStream();
  const RandomStream b = generator.NextStream();
  std::array<int, 256> counts = {};
  for (uint64_t i = 0; i < kEach * counts.size(); ++i) {
    size_t cell = 0;
    for (const uint64_t word : {a[2 * i].low, a[2 * i].high, a[2 * i + 1].low, b[2 * i].low}) {
      cell = 4 * cell + ToIntegerBelow(word, 4);
    }
    ++counts[cell];
  }
  double chi_square = 0;
  for (const int count : counts) chi_square += std::pow(count - kEach, 2) / kEach;
  EXPECT_NEAR(chi_square, 255, 4 * std::sqrt(2 * 255));
}

}  // namespace
}  // namespace scull::test
