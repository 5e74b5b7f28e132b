#include "paddle/fluid/operators/math/jit/interpolation_kernels.h"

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
    const auto lanes = static_cast<int64_t>(hn::Lanes(d));
    const int64_t last = out.columns - lanes;
    for (int64_t row = 0; row < out.rows; ++row) {
      for (int64_t column = 0; column < last; column += lanes) {
        hn::StoreU(value(d, row, column), d, out[row] + column);
      }
      hn::StoreU(value(d, row, last), d, out[row] + last);
    }
  });
}

// Unfused, so that vectors of every width give the same bits.
template <typename D, typename T>
HWY_INLINE hn::Vec<D> Mix(D d, const T* a, const T* b, T weight) {
  return hn::Add(hn::Mul(hn::LoadU(d, a), hn::Set(d, 1 - weight)),
                 hn::Mul(hn::LoadU(d, b), hn::Set(d, weight)));
}

template <typename T>
void Nearest(Matrix<const T> x, const detail::Neighbours* taps, Matrix<T> out) {
  Generate(out, [=](auto d, int64_t row, int64_t column)
                    HWY_ATTR { return hn::LoadU(d, x[taps[row].lower] + column); });
}

template <typename T>
void Linear(Matrix<const T> x, const detail::Neighbours* taps, Matrix<T> out) {
  Generate(out, [=](auto d, int64_t row, int64_t column) HWY_ATTR {
    const detail::Neighbours tap = taps[row];
    return Mix(d, x[tap.lower] + column, x[tap.upper] + column, T{tap.weight});
  });
}

template <typename T>
void Blend(const T* a, const T* b, T weight, Matrix<T> out) {
  if (out.stride == out.columns) out = {out.data, 1, out.rows * out.columns, 0};
  Generate(out, [=](auto d, int64_t row, int64_t column) HWY_ATTR {
    const int64_t at = row * out.columns + column;
    return Mix(d, a + at, b + at, weight);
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
