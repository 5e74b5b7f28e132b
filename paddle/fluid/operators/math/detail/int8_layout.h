// Internal: how the operands of an int8 product lie in memory on the CPU.
//
// The depth is cut into blocks, and a block into eight equal segments, the last ones padded with
// zeros. Step j of a product takes element j of every segment, as two words of four bytes: the
// front one from segments 0 to 3, and the back one from 4 to 7. So quantising a row needs no
// shuffles.
//
// A panel holds, for each block, a vector of front words and one of back words for each step, and
// then a vector of the columns' scales.
//
// Without VNNI, x86 multiplies bytes into sums of 16 bits, which four full-range terms would
// overflow. Weights keep all their bits; it is the activations that are scaled so that the sum of
// segments {0, 1, 4, 5}, and that of {2, 3, 6, 7}, always fits. Every instruction set scales alike.
#pragma once

#include <cstdint>

namespace scull::math::detail::int8 {

// Each block of a row of activations has a scale of its own.
inline constexpr int64_t kBlockDepth = 2048;
inline constexpr int64_t kSegments = 8;

// What is added to each stored weight. x86 wants one operand unsigned, and Arm both signed.
#if defined(__aarch64__)
inline constexpr int kWeightOffset = 0;
#else
inline constexpr int kWeightOffset = 128;
#endif

// Of one block.
constexpr int64_t Steps(int64_t depth) { return (depth + kSegments - 1) / kSegments; }
constexpr int64_t BlockVectors(int64_t depth) { return 2 * Steps(depth) + 1; }

// The vector of a block that has its row k, and the byte of each word there.
constexpr int64_t VectorOf(int64_t k, int64_t steps) { return 2 * (k % steps) + k / steps / 4; }
constexpr int ByteOf(int64_t k, int64_t steps) { return static_cast<int>(k / steps % 4); }

// A transformer has a few activations so large that, on their scale, the others would round to
// nothing. Those above this many times the row's mean magnitude stay floats, unless they are many.
inline constexpr float kOutlierRatio = 16;
inline constexpr int kMostOutliers = 16;

// One block of one row of activations.
struct alignas(64) Row {
  int32_t front[Steps(kBlockDepth)];
  int32_t back[Steps(kBlockDepth)];
  float scale;
  int32_t start;  // the sums' first value, which cancels kWeightOffset
  int outliers;
  int32_t outlier_indices[kMostOutliers];
};

}  // namespace scull::math::detail::int8
