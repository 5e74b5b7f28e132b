// Internal: what the devices share of matrix_inverse.
//
// Elimination works in place: step k swaps the pivot into row k, and replaces column k by that of
// the inverse. Swapping the columns as the rows were, in reverse, ends it. Multipliers come from a
// true division, so that equal rows cancel exactly.
//
// A large matrix A goes a panel of columns at a time. The steps run on a copy P of the panel alone.
// A then gets their row swaps, and its pivot rows move to W, whose own panel becomes the identity.
// With those rows and the panel of A zeroed, A += P W does the rest.
#pragma once

#include "paddle/fluid/operators/math/matrix_inverse.h"

namespace scull::math::detail {

inline constexpr char kSingularMessage[] = "inverse: matrix {} of the batch is singular";

inline constexpr int64_t kLargestUnblocked = 64;
inline constexpr int64_t kInversePanel = 32;

// Inverts `count` matrices of size n. Neither is 0.
void Invert(const CpuContext& context, int64_t count, int64_t n, const Tensor& x, Tensor* y);
void Invert(const GpuContext& context, int64_t count, int64_t n, const Tensor& x, Tensor* y);

// The last step, for one row.
template <typename T>
constexpr void UndoPivoting(T* row, int64_t n, const int* pivots) {
  for (int64_t k = n - 1; k >= 0; --k) {
    const T kept = row[k];
    row[k] = row[pivots[k]];
    row[pivots[k]] = kept;
  }
}

}  // namespace scull::math::detail
