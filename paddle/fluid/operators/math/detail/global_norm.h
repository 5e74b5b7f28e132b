// Internal: what the devices share of global_norm.
#pragma once

#include "paddle/fluid/operators/math/global_norm.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math::detail {

inline constexpr int64_t kSquaresPerPiece = 2048;

inline int64_t PiecesOfSquares(const Tensor& x) { return CeilDiv(x.numel(), kSquaresPerPiece); }

// Writes the sum of the squares in each piece of a contiguous x, on the context's device.
void SumSquares(const CpuContext& context, const Tensor& x, double* pieces);
void SumSquares(const GpuContext& context, const Tensor& x, double* pieces);

// Adds those up there. Neither needs any other memory.
void TotalOfPieces(const CpuContext& context, const double* pieces, int64_t count, double* total);
void TotalOfPieces(const GpuContext& context, const double* pieces, int64_t count, double* total);

}  // namespace scull::math::detail
