#include "paddle/fluid/operators/math/jit/elementwise_kernels.h"

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/elementwise_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

struct Add {
  template <typename V>
  static HWY_INLINE V Apply(V x, V y) {
    return hn::Add(x, y);
  }
};

template <typename Op, bool kRepeatX, bool kRepeatY, typename T>
HWY_INLINE void CombineRows(Operand<T> x, Operand<T> y, Matrix<T> out) {
  for (int64_t row = 0; row < out.rows; ++row) {
    const T* const a = x.data + row * x.stride;
    const T* const b = y.data + row * y.stride;
    T* const c = out[row];
    const Vec<T> first_a = hn::Set(Tag<T>(), *a);
    const Vec<T> first_b = hn::Set(Tag<T>(), *b);
    ForEachVector<T>(out.columns, [&](int64_t i, auto lanes) HWY_ATTR {
      lanes.Store(
          Op::Apply(kRepeatX ? first_a : lanes.Load(a + i), kRepeatY ? first_b : lanes.Load(b + i)),
          c + i);
    });
  }
}

// Both operands repeat only in rows of one element, where it makes no difference.
template <typename Op, typename T>
void Combine(Operand<T> x, Operand<T> y, Matrix<T> out) {
  if (x.one_per_row) return CombineRows<Op, true, false>(x, y, out);
  if (y.one_per_row) return CombineRows<Op, false, true>(x, y, out);
  CombineRows<Op, false, false>(x, y, out);
}

// Integers go through their unsigned type, for which every target has a product that wraps.
template <typename T>
void ApplyAffine(detail::Affine<T> map, const T* x, T* y, int64_t count) {
  using Lane = std::conditional_t<std::is_integral_v<T>, hwy::MakeUnsigned<T>, T>;
  const auto* const from = reinterpret_cast<const Lane*>(x);
  auto* const to = reinterpret_cast<Lane*>(y);
  const Vec<Lane> scale = hn::Set(Tag<Lane>(), static_cast<Lane>(map.scale));
  const Vec<Lane> before = hn::Set(Tag<Lane>(), static_cast<Lane>(map.before));
  const Vec<Lane> after = hn::Set(Tag<Lane>(), static_cast<Lane>(map.after));
  ForEachVector<Lane>(count, [&](int64_t i, auto lanes) HWY_ATTR {
    lanes.Store(hn::Add(hn::Mul(scale, hn::Add(lanes.Load(from + i), before)), after), to + i);
  });
}

template <typename T>
const ElementwiseKernels<T>& Table() {
  static constexpr ElementwiseKernels<T> kKernels = {
      .binary = {Combine<Add, T>},  // in the order of BinaryOp
      .affine = ApplyAffine<T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const ElementwiseKernels<T>& ElementwiseKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(ElementwiseKernels, Table<T>, isa);
}

template struct ElementwiseKernels<float>;
template struct ElementwiseKernels<double>;
template struct ElementwiseKernels<int32_t>;
template struct ElementwiseKernels<int64_t>;

}  // namespace scull::math::jit
#endif
