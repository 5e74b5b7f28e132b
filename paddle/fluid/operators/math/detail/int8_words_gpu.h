// Internal, for GPU sources: the arithmetic on the words that int8_product.h describes.
#pragma once

#include <cfloat>

#include "paddle/fluid/operators/math/detail/int8_product.h"
#include "paddle/fluid/platform/gpu/byte_dot.h"
#include "paddle/fluid/platform/gpu/device.h"

namespace scull::math::detail::int8 {

using Words = gpu::Pack<int32_t, kPackWords>;
using WordFloats = gpu::Pack<float, kWordLevels>;

// `word`, whose byte `index` is 0, with `level` there.
__device__ __forceinline__ int32_t WithLevel(int32_t word, int index, int level) {
  return word | static_cast<int32_t>((static_cast<uint32_t>(level) & 0xff) << 8 * index);
}

// The elements of a row that make one word, with zeros past its end.
__device__ __forceinline__ WordFloats FloatsOfWord(const float* row, int64_t depth, int64_t word) {
  const int64_t first = word * kWordLevels;
  if (first + kWordLevels <= depth && gpu::CanPack<kWordLevels>(row))
    return gpu::LoadPack<kWordLevels>(row + first);
  WordFloats floats{};
#pragma unroll
  for (int i = 0; i < kWordLevels; ++i) {
    if (first + i < depth) floats[i] = row[first + i];
  }
  return floats;
}

// The largest magnitude in every `step`th word of a row. NaN wins.
__device__ __forceinline__ float PeakOfWords(const float* row, int64_t depth, int first, int step) {
  float peak = 0;
  for (int64_t word = first; word * kWordLevels < depth; word += step) {
    const WordFloats floats = FloatsOfWord(row, depth, word);
    for (const float x : floats.values) peak = gpu::Max()(peak, gpu::Abs(x));
  }
  return peak;
}

// Rounds a row to multiples of its largest magnitude / 127.
class RowRounding {
 public:
  __device__ explicit RowRounding(float peak) {
    constexpr float kLevels = 127;
    constexpr float kTiny = 0x1p-119F;  // below this, the inverse could overflow
    const bool finite = peak <= FLT_MAX;
    const bool has_levels = finite && peak >= kTiny;
    scale_ = has_levels ? peak / kLevels : finite ? 0 : NAN;
    inverse_ = has_levels ? kLevels / peak : 0;
  }

  __device__ float scale() const { return scale_; }

  __device__ int32_t Word(const WordFloats& floats) const {
    if (inverse_ == 0) return 0;
    int32_t word = 0;
#pragma unroll
    for (int i = 0; i < kWordLevels; ++i)
      word = WithLevel(word, i, static_cast<int>(::rintf(floats[i] * inverse_)));
    return word;
  }

 private:
  float scale_;
  float inverse_;
};

// Adds the products of one word of a row with that word of each of a pack of columns.
__device__ __forceinline__ void AddProducts(int32_t word, const Words& columns, Words& sums) {
#pragma unroll
  for (int i = 0; i < kPackWords; ++i) sums[i] = gpu::ByteDot(word, columns[i], sums[i]);
}

}  // namespace scull::math::detail::int8
