// Internal: products with int8 weights on a GPU. The library is `int8_product`.
//
// Both operands are held as words of four bytes that are neighbours along the depth, which zeros
// pad to whole packs of words. A packed weight is a float32 matrix with a row for each word of
// its columns, and a last row of their scales.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/operators/math/activation_functions.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math::detail::int8 {

inline constexpr int kWordLevels = 4;
inline constexpr int kPackWords = 4;

constexpr int64_t WordsOf(int64_t depth) {
  return RoundUp(CeilDiv(depth, int64_t{kWordLevels}), int64_t{kPackWords});
}

// Fills `packed`, which may have more columns than `values`: those give zeros. All are on the
// device.
void PackWords(const GpuContext& context, Matrix<const int8_t> values, const float* scales,
               Matrix<float> packed);

// y = activation(x weight + bias) as fc.h states it, unchecked. The rows of `packed` are aligned
// whole packs, and at least as long as y's. `bias` may be null.
void Multiply(const GpuContext& context, Matrix<const float> x, Matrix<const float> packed,
              Matrix<float> y, const float* bias = nullptr,
              Activation activation = Activation::kIdentity);

}  // namespace scull::math::detail::int8
