#include "paddle/fluid/operators/math/jit/pooling_kernels.h"

#include <algorithm>
#include <utility>

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/pooling_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/fitting_vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

// So many vectors of windows share the loops over the taps, and hide each other's latency.
constexpr size_t kTogether = 4;
constexpr int64_t kPrefetchBytes = 2048;

template <bool kSum, typename V>
HWY_INLINE V Combine(V total, V x) {
  if constexpr (kSum) {
    return hn::Add(total, x);
  } else {
    return hn::IfThenElse(hn::Eq(x, x), AtLeast(total, x), x);
  }
}

template <int kStep, typename D, typename T>
HWY_INLINE hn::Vec<D> LoadEvery(D d, const T* from) {
  if constexpr (kStep == 1) {
    return hn::LoadU(d, from);
  } else {
    hn::Vec<D> even;
    hn::Vec<D> odd;
    hn::LoadInterleaved2(d, from, even, odd);
    return even;
  }
}

// Reduces the windows that start at each of `from`. The totals are a pack because SVE has no arrays
// of vectors.
template <bool kSum, int kStep, typename T, typename D, size_t... k, typename... V>
HWY_INLINE void ReduceVectors(const WindowGrid<T>& grid, D d, const T* const* from, T* const* to,
                              std::index_sequence<k...>, V... totals) {
  const auto reduce_line = [&](int64_t at, bool first, auto... line) HWY_ATTR {
    (__builtin_prefetch(from[k] + at + kPrefetchBytes / sizeof(T)), ...);
    for (int64_t left = grid.inner.count - 1; left > 0; --left) {
      at += grid.inner.step;
      ((line = Combine<kSum>(line, LoadEvery<kStep>(d, from[k] + at))), ...);
    }
    if (first) {
      ((totals = line), ...);
    } else {
      ((totals = Combine<kSum>(totals, line)), ...);
    }
  };
  for (int64_t i = 0; i < grid.outer.count; ++i) {
    for (int64_t j = 0; j < grid.middle.count; ++j) {
      const int64_t at = i * grid.outer.step + j * grid.middle.step;
      reduce_line(at, (i | j) == 0, LoadEvery<kStep>(d, from[k] + at)...);
    }
  }
  if (kSum && grid.divisor != 1) ((totals = hn::Div(totals, hn::Set(d, grid.divisor))), ...);
  (hn::StoreU(totals, d, to[k]), ...);
}

// Walks through the vectors in row-major order. The last group repeats the last one if need be.
template <bool kSum, int kStep, typename T, typename D>
HWY_FLATTEN void ReduceGrid(const WindowGrid<T> grid, D d) {
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const int64_t last_column = grid.out.columns - lanes;
  const T* x = grid.x;
  T* out = grid.out.data;
  int64_t column = 0;
  for (int64_t rows_left = grid.out.rows; rows_left > 0;) {
    const T* from[kTogether];
    T* to[kTogether];
#pragma GCC unroll 4
    for (size_t k = 0; k < kTogether; ++k) {
      from[k] = x + column * grid.column_step;
      to[k] = out + column;
      if (column < last_column) {
        column = std::min(column + lanes, last_column);
      } else if (--rows_left > 0) {
        column = 0;
        x += grid.row_step;
        out += grid.out.stride;
      }
    }
    const auto zero = hn::Zero(d);
    ReduceVectors<kSum, kStep>(grid, d, from, to, std::make_index_sequence<kTogether>(), zero, zero,
                               zero, zero);
  }
}

// Combines kCount vectors that lie `step` apart.
template <bool kSum, int kCount, typename T, typename D>
HWY_INLINE hn::Vec<D> ReduceLine(D d, const T* from, int64_t step) {
  const auto two = Combine<kSum>(hn::LoadU(d, from), hn::LoadU(d, from + step));
  return kCount == 2 ? two : Combine<kSum>(two, hn::LoadU(d, from + 2 * step));
}

template <bool kSum, int kSide, typename T, typename D>
HWY_INLINE hn::Vec<D> SquareAcrossChannels(D d, const T* from, int64_t down, int64_t along) {
  const auto two = Combine<kSum>(ReduceLine<kSum, kSide>(d, from, along),
                                 ReduceLine<kSum, kSide>(d, from + down, along));
  return kSide == 2 ? two : Combine<kSum>(two, ReduceLine<kSum, kSide>(d, from + 2 * down, along));
}

// Reduces the rows first, so that few vectors have to be split into even and odd columns.
template <bool kSum, int kSide, typename T, typename D>
HWY_INLINE hn::Vec<D> SquareAlongRow(D d, const T* from, int64_t down) {
#if HWY_TARGET == HWY_SCALAR
  return SquareAcrossChannels<kSum, kSide>(d, from, 1, down);
#else
  const size_t lanes = hn::Lanes(d);
  const auto low = ReduceLine<kSum, kSide>(d, from, down);
  const auto high = ReduceLine<kSum, kSide>(d, from + lanes, down);
  const auto even = hn::ConcatEven(d, high, low);
  const auto two = Combine<kSum>(even, hn::ConcatOdd(d, high, low));
  if constexpr (kSide == 2) return two;
  // A window's third column is the first of the next, so only the last one has yet to be read.
  const T* const end = from + 2 * lanes;
  const auto last = Combine<kSum>(Combine<kSum>(hn::Set(d, end[0]), hn::Set(d, end[down])),
                                  hn::Set(d, end[2 * down]));
  const hn::RebindToSigned<D> di;
  const auto next = hn::And(hn::Iota(di, 1), hn::Set(di, static_cast<int32_t>(lanes - 1)));
  const auto firsts = hn::IfThenElse(hn::FirstN(d, 1), last, even);
  return Combine<kSum>(two, hn::TableLookupLanes(firsts, hn::IndicesFromVec(d, next)));
#endif
}

template <bool kSum, int kSide, int kStep, typename T, typename D>
HWY_FLATTEN void ReduceSquares(const WindowGrid<T> grid, D d) {
  const int64_t down = grid.middle.step;
  const int64_t along = kStep == 2 ? static_cast<int64_t>(hn::Lanes(d)) : grid.inner.step;
  CoverWithVectors(d, grid.out.rows, grid.out.columns, [&](int64_t row, int64_t column) HWY_ATTR {
    const T* const from = grid.x + row * grid.row_step + column * kStep;
    // At a stride of 2, these are the taps that no earlier window has read.
    const T* const ahead = from + (kSide - 2) * down + kPrefetchBytes / sizeof(T);
    __builtin_prefetch(ahead);
    __builtin_prefetch(ahead + down);
    if (hn::Lanes(d) * sizeof(T) >= 64) {
      __builtin_prefetch(ahead + along);
      __builtin_prefetch(ahead + along + down);
    }
    const auto total = kStep == 2 ? SquareAlongRow<kSum, kSide>(d, from, down)
                                  : SquareAcrossChannels<kSum, kSide>(d, from, down, along);
    hn::StoreU(kSum ? hn::Div(total, hn::Set(d, grid.divisor)) : total, d, grid.out[row] + column);
  });
}

template <bool kSum, int kStep, typename T, typename D>
HWY_INLINE void ReduceVectorised(const WindowGrid<T>& grid, D d) {
  if (!grid.IsSmallSquare()) return ReduceGrid<kSum, kStep>(grid, d);
  if (grid.inner.count == 2) return ReduceSquares<kSum, 2, kStep>(grid, d);
  ReduceSquares<kSum, 3, kStep>(grid, d);
}

template <bool kSum, typename T>
void Reduce(const WindowGrid<T>& grid) {
  WithFittingVector<T>(grid.column_step <= 2 ? grid.out.columns : 1, [&](auto d) HWY_ATTR {
    if constexpr (hn::MaxLanes(decltype(d)()) == 1) {
      ReduceGrid<kSum, 1>(grid, d);
    } else if (grid.column_step == 2) {
      ReduceVectorised<kSum, 2>(grid, d);
    } else {
      ReduceVectorised<kSum, 1>(grid, d);
    }
  });
}

template <typename T>
const PoolingKernels<T>& Table() {
  static constexpr PoolingKernels<T> kKernels = {Reduce<false, T>, Reduce<true, T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const PoolingKernels<T>& PoolingKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(PoolingKernels, Table<T>, isa);
}

template struct PoolingKernels<float>;
template struct PoolingKernels<double>;

}  // namespace scull::math::jit
#endif
