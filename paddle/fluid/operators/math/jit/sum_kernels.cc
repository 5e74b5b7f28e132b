#include "paddle/fluid/operators/math/jit/sum_kernels.h"

#include <algorithm>

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/sum_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

// One vector from each of kCount rows, added as a tree.
template <int kCount, typename T, typename Access>
HWY_INLINE Vec<T> AddTree(const T* const* rows, int64_t i, Access lanes) {
  if constexpr (kCount == 1) {
    return lanes.Load(rows[0] + i);
  } else {
    return hn::Add(AddTree<kCount / 2>(rows, i, lanes),
                   AddTree<kCount / 2>(rows + kCount / 2, i, lanes));
  }
}

// Adds the rows from `first` on, kCount at a time while there are enough, and returns the next one.
// That reads few enough streams for the prefetcher, and leaves `sums` in the nearest cache.
template <int kCount, typename T, typename Row>
HWY_INLINE int64_t AddRows(const Row& row, int64_t first, int64_t count, int64_t width, T* sums) {
  for (; first + kCount <= count; first += kCount) {
    const T* rows[kCount];
    for (int k = 0; k < kCount; ++k) rows[k] = row(first + k);
    ForEachVector<T>(width, [&](int64_t i, auto lanes) HWY_ATTR {
      const Vec<T> sum = AddTree<kCount, T>(rows, i, lanes);
      lanes.Store(first == 0 ? sum : hn::Add(sum, lanes.Load(sums + i)), sums + i);
    });
  }
  return first;
}

template <typename T, typename Row>
HWY_INLINE void SumOfRows(const Row& row, int64_t count, int64_t width, T* sums) {
  if (count == 0) std::fill_n(sums, width, T{0});
  AddRows<1>(row, AddRows<8>(row, 0, count, width, sums), count, width, sums);
}

template <typename T>
void Columns(Matrix<const T> x, T* sums) {
  SumOfRows([=](int64_t row) { return x[row]; }, x.rows, x.columns, sums);
}

template <typename T>
void PickedRows(Matrix<const T> x, std::span<const int64_t> picks, T* sums) {
  SumOfRows([=](int64_t pick) { return x[picks[pick]]; }, std::ssize(picks), x.columns, sums);
}

template <typename T>
HWY_INLINE Vec<T> SumOfVectors(const T* x, int64_t count) {
  const int64_t step = Lanes<T>();
  const T* const quarters[] = {x, x + step, x + 2 * step, x + 3 * step};
  Vec<T> sum = hn::Zero(Tag<T>());
  int64_t done = 0;
  for (; done + 4 * step <= count; done += 4 * step) {
    sum = hn::Add(sum, AddTree<4, T>(quarters, done, Whole<T>()));
  }
  ForEachVector<T>(count - done, [&](int64_t i, auto lanes)
                                     HWY_ATTR { sum = hn::Add(sum, lanes.Load(x + done + i)); });
  return sum;
}

template <typename T>
void Rows(Matrix<const T> x, T* sums) {
  // Long rows go in runs, so that narrow vectors add up no more error than wide ones.
  const int64_t run = 128 * Lanes<T>();
  if (x.columns <= run) {  // a loop over a single run would slow these rows by a seventh
    for (int64_t row = 0; row < x.rows; ++row) {
      sums[row] = hn::GetLane(hn::SumOfLanes(Tag<T>(), SumOfVectors(x[row], x.columns)));
    }
    return;
  }
  for (int64_t row = 0; row < x.rows; ++row) {
    Vec<T> sum = hn::Zero(Tag<T>());
    for (int64_t done = 0; done < x.columns; done += run) {
      sum = hn::Add(sum, SumOfVectors(x[row] + done, std::min(run, x.columns - done)));
    }
    sums[row] = hn::GetLane(hn::SumOfLanes(Tag<T>(), sum));
  }
}

template <typename T>
const SumKernels<T>& Table() {
  static constexpr SumKernels<T> kKernels = {Columns<T>, PickedRows<T>, Rows<T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const SumKernels<T>& SumKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(SumKernels, Table<T>, isa);
}

template struct SumKernels<float>;
template struct SumKernels<double>;
template struct SumKernels<int32_t>;
template struct SumKernels<int64_t>;

}  // namespace scull::math::jit
#endif
