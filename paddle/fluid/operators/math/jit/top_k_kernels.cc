#include "paddle/fluid/operators/math/jit/top_k_kernels.h"

#include <cmath>

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/top_k_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

// Near this width, a sweep costs as much as the insertions that it saves.
constexpr int64_t kMostVectors = 48;

template <typename T>
HWY_FLATTEN bool BySweeps(const T* row, int64_t width, int64_t k, T* values, int64_t* indices) {
  if (width > kMostVectors * Lanes<T>()) return false;
  const Tag<T> tag;
  // Lanes past the row hold this too. They rank after all its columns, so k is reached before them.
  const Vec<T> lowest = Splat<T>(-INFINITY);

  Vec<T> next = lowest;
  auto numbers = hn::Eq(lowest, lowest);
  ForEachVector<T>(width, [&](int64_t i, auto lanes) HWY_ATTR {
    const Vec<T> value = lanes.LoadOr(lowest, row + i);
    numbers = hn::And(numbers, hn::Eq(value, value));
    next = hn::Max(next, value);
  });
  if (!hn::AllTrue(tag, numbers)) return false;

  // A sweep takes the columns that hold the best value left, and finds the one below it.
  int64_t taken = 0;
  while (taken < k) {
    const Vec<T> best = hn::MaxOfLanes(tag, next);
    next = lowest;
    ForEachVector<T>(width, [&](int64_t i, auto lanes) HWY_ATTR {
      const Vec<T> value = lanes.LoadOr(lowest, row + i);
      next = hn::Max(next, hn::IfThenElse(hn::Lt(value, best), value, lowest));
      for (auto found = hn::Eq(value, best); !hn::AllFalse(tag, found) && taken < k; ++taken) {
        const int64_t lane = hn::FindFirstTrue(tag, found);
        values[taken] = row[i + lane];
        indices[taken] = i + lane;
        found = hn::AndNot(hn::FirstN(tag, lane + 1), found);
      }
    });
  }
  return true;
}

template <typename T>
const TopKKernels<T>& Table() {
  static constexpr TopKKernels<T> kKernels = {BySweeps<T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const TopKKernels<T>& TopKKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(TopKKernels, Table<T>, isa);
}

template struct TopKKernels<float>;
template struct TopKKernels<double>;

}  // namespace scull::math::jit
#endif
