// Internal: packs int8 weights as int8_layout.h describes.
#pragma once

#include "paddle/fluid/framework/tensor.h"

namespace scull::math::detail::int8 {

// The vectors in a panel of this depth.
int64_t PanelVectors(int64_t depth);

// `panel` has a row for each vector. Its columns beyond those of `weights` give zeros.
void PackPanel(Matrix<const int8_t> weights, const float* scales, Matrix<float> panel);
// The same, but as a panel of floats.
void ExpandPanel(Matrix<const int8_t> weights, const float* scales, Matrix<float> panel);

}  // namespace scull::math::detail::int8
