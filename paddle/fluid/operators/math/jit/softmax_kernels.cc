#include "paddle/fluid/operators/math/jit/softmax_kernels.h"

#include <algorithm>
#include <cmath>
#include <limits>

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/softmax_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include <hwy/cache_control.h>
#include <hwy/contrib/math/math-inl.h>

#include "paddle/fluid/operators/math/jit/quick_exp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

// Maxima start here and not at -infinity, so that x - max is -infinity for a masked logit even in a
// part of a row that holds nothing else.
template <typename T>
constexpr T kLowest = std::numeric_limits<T>::lowest();

// ---- The arithmetic of one vector, which rows and columns share.

// e^(x - max), which softmax also stores for Normalize.
template <typename T, typename Access>
HWY_INLINE Vec<T> Exponential(bool log, SoftmaxArrays<T> at, int64_t i, Access lanes, Vec<T> max) {
  const Vec<T> power = Decay(hn::Sub(max, lanes.Load(at.in + i)));
  if (!log) lanes.Store(power, at.out + i);
  return power;
}

// `norm` is ln(sum) for log-softmax, and else 1 / sum.
template <typename T, typename Access>
HWY_INLINE void Normalize(bool log, SoftmaxArrays<T> at, int64_t i, Access lanes, Vec<T> max,
                          Vec<T> norm) {
  lanes.Store(log ? hn::Sub(hn::Sub(lanes.Load(at.in + i), max), norm)
                  : hn::Mul(lanes.Load(at.out + i), norm),
              at.out + i);
}

template <typename T, typename Access>
HWY_INLINE Vec<T> GradientTerm(bool log, SoftmaxArrays<T> at, int64_t i, Access lanes) {
  const Vec<T> dy = lanes.Load(at.dy + i);
  return log ? dy : hn::Mul(lanes.Load(at.in + i), dy);
}

template <typename T, typename Access>
HWY_INLINE void StoreGradient(bool log, SoftmaxArrays<T> at, int64_t i, Access lanes, Vec<T> sum) {
  const Vec<T> y = lanes.Load(at.in + i);
  const Vec<T> dy = lanes.Load(at.dy + i);
  lanes.Store(log ? hn::NegMulAdd(ExpOfNonPositive(y), sum, dy) : hn::Mul(y, hn::Sub(dy, sum)),
              at.out + i);
}

// ---- Lines that are rows.

template <typename T>
HWY_INLINE T RowMax(const T* x, int64_t count) {
  const Whole<T> whole;
  const int64_t n = Lanes<T>();
  Vec<T> max = Splat<T>(kLowest<T>);
  for (; count >= 4 * n; x += 4 * n, count -= 4 * n) {
    max = hn::Max(max, hn::Max(hn::Max(whole.Load(x), whole.Load(x + n)),
                               hn::Max(whole.Load(x + 2 * n), whole.Load(x + 3 * n))));
  }
  ForEachVector<T>(
      count, [&](int64_t i, auto lanes) HWY_ATTR { max = hn::Max(max, lanes.LoadOr(max, x + i)); });
  return hn::GetLane(hn::MaxOfLanes(Tag<T>(), max));
}

// The sum of term(i, lanes). Short runs add up in double, so the error does not grow with `count`.
template <typename T, typename Term>
HWY_INLINE double RowSum(int64_t count, const Term& term) {
  const Whole<T> whole;
  const int64_t n = Lanes<T>();
  const int64_t run = 32 * n;
  double total = 0;
  for (int64_t first = 0; first < count; first += run) {
    Vec<T> sum = Splat<T>(0);
    const int64_t last = std::min(first + run, count);
    int64_t i = first;
    for (; i + 4 * n <= last; i += 4 * n) {
      const Vec<T> low = hn::Add(term(i, whole), term(i + n, whole));
      sum = hn::Add(sum, hn::Add(low, hn::Add(term(i + 2 * n, whole), term(i + 3 * n, whole))));
    }
    ForEachVector<T>(last - i, [&](int64_t j, auto lanes) HWY_ATTR {
      sum = hn::Add(sum, lanes.KeepOr(Splat<T>(0), term(i + j, lanes)));
    });
    total += hn::GetLane(hn::SumOfLanes(Tag<T>(), sum));
  }
  return total;
}

// This step alone has much arithmetic, so it also fetches what the following rows will need.
template <typename T>
HWY_INLINE double SumExponentials(bool log, SoftmaxArrays<T> at, int64_t count, T max) {
  const int64_t ahead = std::max<int64_t>(count, 1024);
  const auto sum = [=](auto is_log) HWY_ATTR {
    return RowSum<T>(count, [=](int64_t i, auto lanes) HWY_ATTR {
      __builtin_prefetch(at.in + ahead + i, 0, 2);
      return Exponential(is_log, at, i, lanes, Splat<T>(max));
    });
  };
  return log ? sum(std::true_type()) : sum(std::false_type());
}

template <typename T>
HWY_INLINE void NormalizeRow(bool log, SoftmaxArrays<T> at, int64_t count, T max, T norm) {
  ForEachVector<T>(count, [=](int64_t i, auto lanes) HWY_ATTR {
    Normalize(log, at, i, lanes, Splat<T>(max), Splat<T>(norm));
  });
}

// Short rows take each step in groups, so that the latencies of their reductions overlap.
template <typename T>
HWY_FLATTEN void ForwardRows(bool log, SoftmaxArrays<T> arrays, int64_t rows, int64_t columns) {
  constexpr int64_t kMostRows = 16;
  const int64_t group = std::clamp<int64_t>(1024 / columns, 1, kMostRows);
  T max[kMostRows];
  T sum[kMostRows];
  for (int64_t first = 0; first < rows; first += group) {
    const int64_t count = std::min(group, rows - first);
    const auto row = [&](int64_t r) { return arrays + (first + r) * columns; };
    for (int64_t r = 0; r < count; ++r) max[r] = RowMax(row(r).in, columns);
    for (int64_t r = 0; r < count; ++r) sum[r] = SumExponentials(log, row(r), columns, max[r]);
    for (int64_t r = 0; r < count; ++r) {
      NormalizeRow(log, row(r), columns, max[r], log ? std::log(sum[r]) : 1 / sum[r]);
    }
  }
}

template <typename T>
HWY_FLATTEN SoftmaxMoments BeginPart(bool log, SoftmaxArrays<T> arrays, int64_t count) {
  const T max = RowMax(arrays.in, count);
  return {max, SumExponentials(log, arrays, count, max)};
}

template <typename T>
HWY_FLATTEN void FinishPart(bool log, SoftmaxArrays<T> arrays, int64_t count, SoftmaxMoments part,
                            SoftmaxMoments row) {
  NormalizeRow<T>(log, arrays, count, row.max,
                  log ? std::log(row.sum) : std::exp(part.max - row.max) / row.sum);
}

template <typename T>
HWY_FLATTEN void BackwardRows(bool log, SoftmaxArrays<T> arrays, int64_t rows, int64_t columns) {
  for (int64_t r = 0; r < rows; ++r) {
    const SoftmaxArrays<T> row = arrays + r * columns;
    const Vec<T> sum = Splat<T>(RowSum<T>(
        columns, [=](int64_t i, auto lanes) HWY_ATTR { return GradientTerm(log, row, i, lanes); }));
    ForEachVector<T>(
        columns, [&](int64_t i, auto lanes) HWY_ATTR { StoreGradient(log, row, i, lanes, sum); });
  }
}

// ---- Lines that are columns. Memory is still walked row by row, with a statistic for each column.

struct Strip {
  int64_t rows;
  int64_t columns;
  int64_t stride;

  // Calls body(offset, column, lanes) for each vector.
  template <typename T, typename Body>
  HWY_INLINE void ForEach(const Body& body) const {
    for (int64_t r = 0; r < rows; ++r) {
      const int64_t start = r * stride;
      ForEachVector<T>(columns, [&](int64_t c, auto lanes) HWY_ATTR { body(start + c, c, lanes); });
    }
  }
};

// One value for each column of a strip, padded to whole vectors.
template <typename T>
class ColumnValues {
 public:
  HWY_INLINE ColumnValues(int64_t columns, T value) {
    for (int64_t c = 0; c < columns; c += Lanes<T>()) Set(c, Splat<T>(value));
  }
  HWY_INLINE Vec<T> Get(int64_t column) const { return Whole<T>().Load(values_ + column); }
  HWY_INLINE void Set(int64_t column, Vec<T> value) { Whole<T>().Store(value, values_ + column); }

 private:
  alignas(64) T values_[kSoftmaxStrip];
};

// Adds term(offset, column, lanes) to `sums`. Kahan's compensation keeps long columns accurate.
template <typename T, typename Term>
HWY_INLINE void SumColumns(Strip strip, ColumnValues<T>& sums, const Term& term) {
  ColumnValues<T> excess(strip.columns, 0);
  strip.ForEach<T>([&](int64_t i, int64_t c, auto lanes) HWY_ATTR {
    const Vec<T> addend = hn::Sub(term(i, c, lanes), excess.Get(c));
    const Vec<T> before = sums.Get(c);
    const Vec<T> after = hn::Add(before, addend);
    excess.Set(c, hn::Sub(hn::Sub(after, before), addend));
    sums.Set(c, after);
  });
}

template <typename T>
HWY_FLATTEN void ForwardColumns(bool log, SoftmaxArrays<T> arrays, int64_t rows, int64_t columns,
                                int64_t stride) {
  const Strip strip{rows, columns, stride};
  ColumnValues<T> max(columns, kLowest<T>);
  strip.ForEach<T>([&](int64_t i, int64_t c, auto lanes)
                       HWY_ATTR { max.Set(c, hn::Max(max.Get(c), lanes.Load(arrays.in + i))); });
  ColumnValues<T> norm(columns, 0);
  SumColumns(strip, norm, [&](int64_t i, int64_t c, auto lanes) HWY_ATTR {
    return Exponential(log, arrays, i, lanes, max.Get(c));
  });
  for (int64_t c = 0; c < columns; c += Lanes<T>()) {
    const Vec<T> sum = norm.Get(c);
    // Highway's logarithm is undefined for 0 and NaN.
    norm.Set(c,
             log ? hn::IfThenElse(hn::Gt(sum, Splat<T>(0)), hn::Log(Tag<T>(), sum), Splat<T>(NAN))
                 : hn::Div(Splat<T>(1), sum));
  }
  strip.ForEach<T>([&](int64_t i, int64_t c, auto lanes)
                       HWY_ATTR { Normalize(log, arrays, i, lanes, max.Get(c), norm.Get(c)); });
}

template <typename T>
HWY_FLATTEN void BackwardColumns(bool log, SoftmaxArrays<T> arrays, int64_t rows, int64_t columns,
                                 int64_t stride) {
  const Strip strip{rows, columns, stride};
  ColumnValues<T> sums(columns, 0);
  SumColumns(strip, sums, [&](int64_t i, int64_t /*column*/, auto lanes) HWY_ATTR {
    return GradientTerm(log, arrays, i, lanes);
  });
  strip.ForEach<T>([&](int64_t i, int64_t c, auto lanes)
                       HWY_ATTR { StoreGradient(log, arrays, i, lanes, sums.Get(c)); });
}

template <typename T>
const SoftmaxKernels<T>& Table() {
  static constexpr SoftmaxKernels<T> kKernels = {{ForwardRows<T>, ForwardColumns<T>},
                                                 {BackwardRows<T>, BackwardColumns<T>},
                                                 BeginPart<T>,
                                                 FinishPart<T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const SoftmaxKernels<T>& SoftmaxKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(SoftmaxKernels, Table<T>, isa);
}

template struct SoftmaxKernels<float>;
template struct SoftmaxKernels<double>;

}  // namespace scull::math::jit
#endif
