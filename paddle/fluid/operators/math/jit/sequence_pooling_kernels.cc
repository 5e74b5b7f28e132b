#include "paddle/fluid/operators/math/jit/sequence_pooling_kernels.h"

#include <algorithm>
#include <utility>

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/sequence_pooling_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

enum class Op { kSum, kMax, kMin };

template <Op kOp, typename V>
HWY_INLINE V Combine(V total, V x) {
  if constexpr (kOp == Op::kSum) {
    return hn::Add(total, x);
  } else {
    // A NaN in x loses no comparison, and one in the total is never replaced.
    const auto loses = kOp == Op::kMax ? hn::Le(x, total) : hn::Ge(x, total);
    return hn::IfThenElse(hn::AndNot(loses, hn::Eq(total, total)), x, total);
  }
}

// The two kinds of PoolSource, each as a cursor that is cheap to move.
template <typename T>
struct StridedRows {
  static constexpr size_t kPrefetchedBytes = 64;

  const T* Row() const { return row; }
  const T* Later() const { return row + kPoolLookAhead * stride; }
  void Advance(int64_t rows) { row += rows * stride; }

  const T* row;
  int64_t stride;
};

template <typename T>
struct PickedRows {
  // A miss brings the neighbouring line too, without taking another of the few fill buffers.
  static constexpr size_t kPrefetchedBytes = 128;

  const T* Row() const { return x.Named(*id); }
  // Only to be prefetched, so any id will do.
  const T* Later() const {
    const uintptr_t offset = static_cast<uint64_t>(id[ahead]) * (x.stride * sizeof(T));
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<const T*>(reinterpret_cast<uintptr_t>(x.data + x.first_column) +
                                      offset);
  }
  void Advance(int64_t rows) { id += rows; }

  PoolSource<T> x;
  const int64_t* id;
  int64_t ahead;
};

// out = (start combined with `count` rows) / divisor.
template <typename T, typename Rows>
struct Block {
  const T* start;
  Rows rows;
  int64_t count;
  int64_t columns;
  T divisor;
  T* out;
};

// The totals are a parameter pack because SVE has no arrays of vectors.
template <Op kOp, typename T, typename Rows, typename D, size_t... k, typename... V>
HWY_INLINE void FoldStrip(const Block<T, Rows>& block, int64_t column, D d,
                          std::index_sequence<k...>, V... totals) {
  constexpr size_t kLine = Rows::kPrefetchedBytes / sizeof(T);
  const size_t lanes = hn::Lanes(d);
  Rows rows = block.rows;
  for (int64_t left = block.count; left > 0; --left, rows.Advance(1)) {
    const T* const row = rows.Row() + column;
    const T* const ahead = rows.Later() + column;
    ((k * lanes % kLine == 0 ? __builtin_prefetch(ahead + k * lanes, 0, 3) : void()), ...);
    ((totals = Combine<kOp>(totals, hn::LoadU(d, row + k * lanes))), ...);
  }
  if (kOp == Op::kSum && block.divisor != 1) {
    ((totals = hn::Div(totals, hn::Set(d, block.divisor))), ...);
  }
  (hn::StoreU(totals, d, block.out + column + k * lanes), ...);
}

// Does as many strips of sizeof...(k) vectors as fit from `column` on, and returns the next column.
template <Op kOp, typename T, typename Rows, typename D, size_t... k>
HWY_INLINE int64_t FoldStrips(const Block<T, Rows>& block, int64_t column, D d,
                              std::index_sequence<k...> vectors) {
  const size_t lanes = hn::Lanes(d);
  const auto width = static_cast<int64_t>(sizeof...(k) * lanes);
  for (; column + width <= block.columns; column += width) {
    FoldStrip<kOp>(block, column, d, vectors, hn::LoadU(d, block.start + column + k * lanes)...);
  }
  return column;
}

// The totals stay in registers. The last columns take shorter vectors, as masks are slow on AVX2.
template <Op kOp, typename T, typename Rows>
HWY_INLINE void Fold(const Block<T, Rows>& block) {
  constexpr std::make_index_sequence<1> kOne;
  int64_t column = FoldStrips<kOp>(block, 0, Tag<T>(), std::make_index_sequence<8>());
  column = FoldStrips<kOp>(block, column, Tag<T>(), std::make_index_sequence<4>());
  column = FoldStrips<kOp>(block, column, Tag<T>(), std::make_index_sequence<2>());
  if (column == block.columns) return;
  column = FoldStrips<kOp>(block, column, Tag<T>(), kOne);
  column = FoldStrips<kOp>(block, column, hn::CappedTag<T, 4>(), kOne);
  FoldStrips<kOp>(block, column, hn::CappedTag<T, 1>(), kOne);
}

template <Op kOp, typename T, typename Rows>
HWY_INLINE void ReduceRows(Rows rows, int64_t count, int64_t columns, T divisor, T* out) {
  // Rows of several strips go a few at a time, so that memory is still read nearly in order.
  const int64_t step = columns > 8 * Lanes<T>() ? kPoolLookAhead : count;
  const T* start = rows.Row();
  rows.Advance(1);
  for (int64_t left = count - 1;; left -= step, start = out, rows.Advance(step)) {
    const bool last = left <= step;
    Fold<kOp>(Block<T, Rows>{start, rows, std::min(left, step), columns, last ? divisor : 1, out});
    if (last) return;
  }
}

// Not inlined, or each short run of strided rows would pay for its setup.
template <Op kOp, typename T>
HWY_NOINLINE void ReducePicked(const PoolSource<T>& x, int64_t begin, int64_t end, T divisor,
                               T* out) {
  const int64_t ahead = std::min(kPoolLookAhead, std::ssize(x.ids) - end);
  ReduceRows<kOp>(PickedRows<T>{x, &x.ids[begin], ahead}, end - begin, x.columns, divisor, out);
}

template <Op kOp, typename T>
void Reduce(const PoolSource<T>& x, int64_t begin, int64_t end, T divisor, T* out) {
  if (!x.ids.empty()) return ReducePicked<kOp>(x, begin, end, divisor, out);
  ReduceRows<kOp>(StridedRows<T>{x[begin], x.stride}, end - begin, x.columns, divisor, out);
}

template <typename V>
HWY_INLINE auto Wins(V x, V extreme) {
  return hn::Or(hn::Eq(x, extreme), hn::IsNaN(x));
}

template <typename T>
void Locate(const PoolSource<T>& x, int64_t begin, int64_t end, const T* extremes, int32_t* index) {
  ForEachVector<T>(x.columns, [&](int64_t column, auto lanes) HWY_ATTR {
    const Vec<T> extreme = lanes.Load(extremes + column);
    Vec<T> found = hn::Zero(Tag<T>());
    Vec<T> step = hn::Set(Tag<T>(), static_cast<T>(end - begin));
    for (int64_t i = end - 1; i >= begin; --i) {
      step = hn::Sub(step, Splat<T>(1));
      found = hn::IfThenElse(Wins(lanes.Load(x[i] + column), extreme), step, found);
    }
    T steps[hn::MaxLanes(Tag<T>())];
    hn::StoreU(found, Tag<T>(), steps);
    for (int64_t j = 0; j < std::min(Lanes<T>(), x.columns - column); ++j) {
      index[column + j] = static_cast<int32_t>(begin) + static_cast<int32_t>(steps[j]);
    }
  });
}

template <typename T>
void Route(const T* x, const T* extremes, const T* dout, T* dx, int64_t count) {
  ForEachVector<T>(count, [=](int64_t i, auto lanes) HWY_ATTR {
    const auto wins = Wins(lanes.Load(x + i), lanes.Load(extremes + i));
    lanes.Store(hn::IfThenElseZero(wins, lanes.Load(dout + i)), dx + i);
  });
}

template <typename T>
const SequencePoolingKernels<T>& Table() {
  static constexpr SequencePoolingKernels<T> kKernels = {Reduce<Op::kSum, T>, Reduce<Op::kMax, T>,
                                                         Reduce<Op::kMin, T>, Locate<T>, Route<T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const SequencePoolingKernels<T>& SequencePoolingKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(SequencePoolingKernels, Table<T>, isa);
}

template struct SequencePoolingKernels<float>;
template struct SequencePoolingKernels<double>;

}  // namespace scull::math::jit
#endif
