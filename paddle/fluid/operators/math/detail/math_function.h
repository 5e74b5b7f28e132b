// Internal: what the devices share of math_function.
#pragma once

#include <array>

#include "paddle/fluid/operators/math/math_function.h"

namespace scull::math::detail {

// One element, repeated to the width of a vector.
using FillPattern = std::array<std::byte, 16>;

// Repeats the pattern along each row. None is empty, and each holds whole elements.
void Fill(const CpuContext& context, const FillPattern& pattern, Matrix<std::byte> rows);
void Fill(const GpuContext& context, const FillPattern& pattern, Matrix<std::byte> rows);

}  // namespace scull::math::detail
