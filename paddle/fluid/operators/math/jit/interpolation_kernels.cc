#include "paddle/fluid/operators/math/jit/interpolation_kernels.h"

#include <algorithm>

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/interpolation_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/fitting_vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

// Fills `out` with `value(d, row, column)`.
template <typename T, typename Value>
HWY_INLINE HWY_FLATTEN void Generate(Matrix<T> out, const Value& value) {
  WithFittingVector<T>(out.columns, [=](auto d) HWY_ATTR {
    CoverWithVectors(d, out.rows, out.columns, [=](int64_t row, int64_t column) HWY_ATTR {
      hn::StoreU(value(d, row, column), d, out[row] + column);
    });
  });
}

// Unfused, so that vectors of every width give the same bits.
template <typename D, typename V>
HWY_INLINE V Mix(D d, V a, V b, V weight) {
  return hn::Add(hn::Mul(a, hn::Sub(hn::Set(d, 1), weight)), hn::Mul(b, weight));
}

// For one channel. While a row grows, a vector of outputs is a permutation of one of inputs.
// Returns false, with `out` unfinished, if that does not hold.
template <bool kLinear, typename T>
HWY_INLINE HWY_FLATTEN bool ResampleByPermuting(Matrix<const T> x, RowTaps taps, Matrix<T> out) {
  if (x.stride != 1 || out.stride != 1) return false;
  bool done = false;
  WithFittingVector<T>(std::min(x.rows, out.rows), [&](auto d) HWY_ATTR {
    if constexpr (hn::MaxLanes(decltype(d)()) > 1) {
      const hn::RebindToSigned<decltype(d)> di;
      const auto lanes = static_cast<int32_t>(hn::Lanes(d));
      done = true;
      CoverWithVectors(d, 1, out.rows, [&](int64_t /*row*/, int64_t o) HWY_ATTR {
        const int32_t base = std::min(taps.lower[o], static_cast<int32_t>(x.rows) - lanes);
        done = done && taps.upper[o + lanes - 1] - base < lanes;
        if (!done) return;
        const auto pick = [&](const int32_t* positions) HWY_ATTR {
          const auto within = hn::Sub(hn::LoadU(di, positions + o), hn::Set(di, base));
          return hn::TableLookupLanes(hn::LoadU(d, x.data + base), hn::IndicesFromVec(d, within));
        };
        auto value = pick(taps.lower);
        if (kLinear) value = Mix(d, value, pick(taps.upper), hn::LoadU(d, taps.weight + o));
        hn::StoreU(value, d, out.data + o);
      });
    }
  });
  return done;
}

template <typename T>
void Nearest(Matrix<const T> x, RowTaps taps, Matrix<T> out) {
  if (ResampleByPermuting<false>(x, taps, out)) return;
  Generate(out, [=](auto d, int64_t row, int64_t column)
                    HWY_ATTR { return hn::LoadU(d, x[taps.lower[row]] + column); });
}

template <typename T>
void Linear(Matrix<const T> x, RowTaps taps, Matrix<T> out) {
  if (ResampleByPermuting<true>(x, taps, out)) return;
  Generate(out, [=](auto d, int64_t row, int64_t column) HWY_ATTR {
    return Mix(d, hn::LoadU(d, x[taps.lower[row]] + column),
               hn::LoadU(d, x[taps.upper[row]] + column), hn::Set(d, taps.weight[row]));
  });
}

template <typename T>
void Blend(const T* a, const T* b, T weight, Matrix<T> out) {
  if (out.stride == out.columns) out = {out.data, 1, out.rows * out.columns, 0};
  Generate(out, [=](auto d, int64_t row, int64_t column) HWY_ATTR {
    const int64_t at = row * out.columns + column;
    return Mix(d, hn::LoadU(d, a + at), hn::LoadU(d, b + at), hn::Set(d, weight));
  });
}

template <typename T>
const InterpolationKernels<T>& Table() {
  static constexpr InterpolationKernels<T> kKernels = {Nearest<T>, Linear<T>, Blend<T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const InterpolationKernels<T>& InterpolationKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(InterpolationKernels, Table<T>, isa);
}

template struct InterpolationKernels<float>;
template struct InterpolationKernels<double>;

}  // namespace scull::math::jit
#endif
