#include "paddle/fluid/operators/math/detail/int8_panels.h"

#include <algorithm>
#include <cstring>

#include "paddle/fluid/operators/math/detail/int8_layout.h"

namespace scull::math::detail::int8 {
namespace {

void PackBlock(Matrix<const int8_t> weights, const float* scales, Matrix<float> block) {
  const int64_t steps = Steps(weights.rows);
  std::memset(block.data, kWeightOffset, 2 * steps * block.stride * sizeof(float));
  for (int64_t k = 0; k < weights.rows; ++k) {
    auto* bytes = reinterpret_cast<uint8_t*>(block[VectorOf(k, steps)]) + ByteOf(k, steps);
    for (int64_t column = 0; column < weights.columns; ++column)
      bytes[4 * column] = static_cast<uint8_t>(weights[k][column] + kWeightOffset);
  }
  float* const last = block[2 * steps];
  std::fill(std::copy_n(scales, weights.columns, last), last + block.columns, 0);
}

}  // namespace

int64_t PanelVectors(int64_t depth) {
  const int64_t before_last = std::max<int64_t>(0, depth - 1) / kBlockDepth;
  return before_last * BlockVectors(kBlockDepth) + BlockVectors(depth - before_last * kBlockDepth);
}

void PackPanel(Matrix<const int8_t> weights, const float* scales, Matrix<float> panel) {
  for (int64_t first = 0, vector = 0; vector < panel.rows; first += kBlockDepth) {
    const int64_t depth = std::min(kBlockDepth, weights.rows - first);
    PackBlock(weights.Rows(first, depth), scales, panel.Rows(vector, BlockVectors(depth)));
    vector += BlockVectors(depth);
  }
}

void ExpandPanel(Matrix<const int8_t> weights, const float* scales, Matrix<float> panel) {
  std::fill_n(panel.data, panel.rows * panel.stride, 0);
  for (int64_t k = 0; k < weights.rows; ++k) {
    for (int64_t column = 0; column < weights.columns; ++column)
      panel[k][column] = static_cast<float>(weights[k][column]) * scales[column];
  }
}

}  // namespace scull::math::detail::int8
