#include "paddle/fluid/operators/math/jit/picked_rows_kernels.h"

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/picked_rows_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

// Four rows at a time share the loads of x and hide the latency. The last row fills the gaps.
template <typename T>
void AddDots(const T* x, const T* const* rows, int64_t count, int64_t width, T* const* targets) {
  for (int64_t j = 0; j < count; j += 4) {
    const T* const first = rows[j];
    const T* const second = rows[HWY_MIN(j + 1, count - 1)];
    const T* const third = rows[HWY_MIN(j + 2, count - 1)];
    const T* const fourth = rows[HWY_MIN(j + 3, count - 1)];
    Vec<T> a = Splat<T>(0), b = a, c = a, d = a;
    ForEachVector<T>(width, [&](int64_t i, auto lanes) HWY_ATTR {
      const Vec<T> v = lanes.Load(x + i);
      a = hn::MulAdd(v, lanes.Load(first + i), a);
      b = hn::MulAdd(v, lanes.Load(second + i), b);
      c = hn::MulAdd(v, lanes.Load(third + i), c);
      d = hn::MulAdd(v, lanes.Load(fourth + i), d);
    });
    *targets[j] += hn::GetLane(hn::SumOfLanes(Tag<T>(), a));
    if (j + 1 < count) *targets[j + 1] += hn::GetLane(hn::SumOfLanes(Tag<T>(), b));
    if (j + 2 < count) *targets[j + 2] += hn::GetLane(hn::SumOfLanes(Tag<T>(), c));
    if (j + 3 < count) *targets[j + 3] += hn::GetLane(hn::SumOfLanes(Tag<T>(), d));
  }
}

template <typename T>
void AddRows(const T* factors, const T* const* rows, int64_t count, int64_t width, T* out) {
  const int64_t step = Lanes<T>();
  const Whole<T> whole;
  const auto add = [&](Vec<T> sum, int64_t at, auto lanes)
                       HWY_ATTR { lanes.Store(hn::Add(lanes.Load(out + at), sum), out + at); };
  int64_t i = 0;
  for (; i + 4 * step <= width; i += 4 * step) {
    Vec<T> a = Splat<T>(0), b = a, c = a, d = a;
    for (int64_t j = 0; j < count; ++j) {
      const Vec<T> factor = hn::Set(Tag<T>(), factors[j]);
      a = hn::MulAdd(factor, whole.Load(rows[j] + i), a);
      b = hn::MulAdd(factor, whole.Load(rows[j] + i + step), b);
      c = hn::MulAdd(factor, whole.Load(rows[j] + i + 2 * step), c);
      d = hn::MulAdd(factor, whole.Load(rows[j] + i + 3 * step), d);
    }
    add(a, i, whole);
    add(b, i + step, whole);
    add(c, i + 2 * step, whole);
    add(d, i + 3 * step, whole);
  }
  ForEachVector<T>(width - i, [&](int64_t rest, auto lanes) HWY_ATTR {
    Vec<T> sum = Splat<T>(0);
    for (int64_t j = 0; j < count; ++j) {
      sum = hn::MulAdd(hn::Set(Tag<T>(), factors[j]), lanes.Load(rows[j] + i + rest), sum);
    }
    add(sum, i + rest, lanes);
  });
}

template <typename T>
const PickedRowsKernels<T>& Table() {
  static constexpr PickedRowsKernels<T> kKernels = {AddDots<T>, AddRows<T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const PickedRowsKernels<T>& PickedRowsKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(PickedRowsKernels, Table<T>, isa);
}

template struct PickedRowsKernels<float>;
template struct PickedRowsKernels<double>;

}  // namespace scull::math::jit
#endif
