// Internal: turns rows into lanes and back, for kernels that give each lane a problem of its own.
#if defined(SCULL_JIT_TRANSPOSED_COPY_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SCULL_JIT_TRANSPOSED_COPY_INL_H_
#undef SCULL_JIT_TRANSPOSED_COPY_INL_H_
#else
#define SCULL_JIT_TRANSPOSED_COPY_INL_H_
#endif

#include <algorithm>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/operators/math/jit/vector-inl.h"
#include "paddle/fluid/platform/integer_math.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {

#if HWY_TARGET != HWY_SCALAR
// Four columns of a vector's worth of rows, which start at `from + starts[lane]`. The loads put
// each row into its 128-bit block, so that no shuffle has to cross blocks.
template <typename Access>
HWY_INLINE void TransposeFourColumns(const float* from, const int64_t* starts, Access lanes,
                                     float* to, int64_t to_stride) {
  const Tag<float> d;
  const hn::Repartition<uint64_t, Tag<float>> pairs;
  const int64_t width = Lanes<float>();
  const auto every_fourth = [&](int64_t first) HWY_ATTR {
    Vec<float> rows = hn::LoadDup128(d, from + starts[first]);
#pragma GCC unroll 4
    for (int64_t lane = 4; lane < width; lane += 4) {
      rows =
          hn::IfThenElse(hn::FirstN(d, lane), rows, hn::LoadDup128(d, from + starts[first + lane]));
    }
    return rows;
  };
  const auto store = [&](Vec<float> top, Vec<float> bottom, float* row) HWY_ATTR {
    const auto a = hn::BitCast(pairs, top);
    const auto b = hn::BitCast(pairs, bottom);
    lanes.Store(hn::BitCast(d, hn::InterleaveLower(pairs, a, b)), row);
    lanes.Store(hn::BitCast(d, hn::InterleaveUpper(pairs, a, b)), row + to_stride);
  };
  const Vec<float> r0 = every_fourth(0);
  const Vec<float> r1 = every_fourth(1);
  const Vec<float> r2 = every_fourth(2);
  const Vec<float> r3 = every_fourth(3);
  store(hn::InterleaveLower(d, r0, r1), hn::InterleaveLower(d, r2, r3), to);
  store(hn::InterleaveUpper(d, r0, r1), hn::InterleaveUpper(d, r2, r3), to + 2 * to_stride);
}
#endif

// to[c * to_stride + r] = from[r][c]. With `pad`, the last row is repeated to fill its vector.
template <typename T>
HWY_NOINLINE HWY_FLATTEN void CopyTransposed(Matrix<const T> from, T* to, int64_t to_stride,
                                             bool pad) {
  const int64_t rows = pad ? RoundUp(from.rows, Lanes<T>()) : from.rows;
#if HWY_TARGET != HWY_SCALAR
  if constexpr (sizeof(T) == 4) {
    if (from.columns >= 4) {
      return ForEachVector<T>(rows, [=](int64_t r, auto lanes) HWY_ATTR {
        int64_t starts[hn::MaxLanes(Tag<T>())];
        for (int64_t lane = 0; lane < Lanes<T>(); ++lane) {
          starts[lane] = std::min(r + lane, from.rows - 1) * from.stride;
        }
        for (int64_t next = 0; next < from.columns; next += 4) {
          const int64_t c = std::min(next, from.columns - 4);
          TransposeFourColumns(from.data + c, starts, lanes, to + c * to_stride + r, to_stride);
        }
      });
    }
  }
#endif
  for (int64_t r = 0; r < rows; ++r) {
    const T* const row = from[std::min(r, from.rows - 1)];
    for (int64_t c = 0; c < from.columns; ++c) to[c * to_stride + r] = row[c];
  }
}

}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
