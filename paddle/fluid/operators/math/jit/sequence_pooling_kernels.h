// Internal: reduces a run of rows to one.
#pragma once

#include <cstdint>
#include <span>

#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

// How many rows ahead the kernels prefetch, also past the last one that they reduce.
inline constexpr int64_t kPoolLookAhead = 16;

// Some columns of rows that lie a stride apart. If there are `ids`, row i is the one that ids[i]
// names, or `zeros` for the padding id and for one outside the table.
template <typename T>
struct PoolSource {
  const T* operator[](int64_t row) const {
    if (!ids.empty()) return Named(ids[row]);
    return data + row * stride + first_column;
  }
  const T* Named(int64_t id) const {
    const bool named = static_cast<uint64_t>(id) < table_rows && id != padding_id;
    return (named ? data + id * stride : zeros) + first_column;
  }

  const T* data = nullptr;
  int64_t stride = 0;
  std::span<const int64_t> ids;
  uint64_t table_rows = 0;
  int64_t padding_id = -1;
  const T* zeros = nullptr;
  int64_t first_column = 0;
  int64_t columns = 0;
};

// T is float or double. A range of rows [begin, end) must not be empty.
template <typename T>
struct SequencePoolingKernels {
  // out[j] = x[i][j] reduced over the rows in their order, and divided by `divisor`. `out`
  // may be the first row or any before it.
  using Reduce = void (*)(const PoolSource<T>& x, int64_t begin, int64_t end, T divisor, T* out);
  Reduce sum;
  Reduce max;
  Reduce min;
  // index[j] = the first i where x[i][j] is extremes[j] or NaN. For at most 2^24 rows.
  void (*locate)(const PoolSource<T>& x, int64_t begin, int64_t end, const T* extremes,
                 int32_t* index);
  // dx[j] = dout[j] where x[j] is extremes[j] or NaN, and else 0.
  void (*route)(const T* x, const T* extremes, const T* dout, T* dx, int64_t count);

  static const SequencePoolingKernels& For(Isa isa);
};

}  // namespace scull::math::jit
