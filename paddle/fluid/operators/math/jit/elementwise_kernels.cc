#include "paddle/fluid/operators/math/jit/elementwise_kernels.h"

#include <algorithm>

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/elementwise_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

// Integers go through their unsigned type, for which every target has a product that wraps.
template <typename T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, hwy::MakeUnsigned<T>, T>;

template <typename T>
constexpr bool kIsBool = std::is_same_v<T, uint8_t>;

// The result of a comparison is a mask.
template <BinaryOp kOp, typename T>
HWY_INLINE auto Apply(Vec<T> x, Vec<T> y) {
  if constexpr (kOp == BinaryOp::kSecond) return y;
  if constexpr (kOp == BinaryOp::kAdd) return hn::Add(x, y);
  if constexpr (kOp == BinaryOp::kSubtract) return hn::Sub(x, y);
  if constexpr (kOp == BinaryOp::kMultiply) {
    const Tag<Wrapping<T>> lanes;
    return hn::BitCast(Tag<T>(), hn::Mul(hn::BitCast(lanes, x), hn::BitCast(lanes, y)));
  }
  if constexpr (kOp == BinaryOp::kDivide) return hn::Div(x, y);
  if constexpr (kOp == BinaryOp::kMax) return hn::IfThenElse(hn::IsNaN(y), y, AtLeast(x, y));
  if constexpr (kOp == BinaryOp::kMin) return hn::IfThenElse(hn::IsNaN(y), y, AtMost(x, y));
  if constexpr (kOp == BinaryOp::kLeakyRelu) {
    return hn::IfThenElse(hn::Gt(x, Splat<T>(0)), x, hn::Mul(x, y));
  }
  if constexpr (kOp == BinaryOp::kLogicalAnd) return hn::And(x, y);
  if constexpr (kOp == BinaryOp::kLogicalOr) return hn::Or(x, y);
  if constexpr (kOp == BinaryOp::kLogicalXor) return hn::Xor(x, y);
  if constexpr (kOp == BinaryOp::kLogicalNand) return hn::Xor(hn::And(x, y), Splat<T>(1));
  if constexpr (kOp == BinaryOp::kEqual) return hn::Eq(x, y);
  if constexpr (kOp == BinaryOp::kNotEqual) return hn::Not(hn::Eq(x, y));  // Ne is false of NaN
  if constexpr (kOp == BinaryOp::kLessThan) return hn::Lt(x, y);
  if constexpr (kOp == BinaryOp::kLessEqual) return hn::Le(x, y);
}

template <typename T>
HWY_INLINE void StoreBools(Whole<T> /*lanes*/, hn::Mask<Tag<T>> mask, uint8_t* to) {
  const hn::RebindToUnsigned<Tag<T>> bits;
  const hn::Rebind<uint8_t, Tag<T>> bytes;
  const auto ones = hn::And(hn::BitCast(bits, hn::VecFromMask(Tag<T>(), mask)), hn::Set(bits, 1));
  hn::StoreU(hn::TruncateTo(bytes, ones), bytes, to);
}

template <typename T>
HWY_INLINE void StoreBools(Partial<T> lanes, hn::Mask<Tag<T>> mask, uint8_t* to) {
  uint8_t all[hn::MaxLanes(Tag<T>())];
  StoreBools(Whole<T>(), mask, all);
  std::copy_n(all, lanes.count, to);
}

template <BinaryOp kOp, bool kRepeatX, bool kRepeatY, typename T, typename Out>
HWY_INLINE void CombineRows(Operand<T> x, Operand<T> y, Matrix<Out> out) {
  for (int64_t row = 0; row < out.rows; ++row) {
    const T* const a = x.data + row * x.stride;
    const T* const b = y.data + row * y.stride;
    Out* const c = out[row];
    const Vec<T> first_a = hn::Set(Tag<T>(), *a);
    const Vec<T> first_b = hn::Set(Tag<T>(), *b);
    ForEachVector<T>(out.columns, [&](int64_t i, auto lanes) HWY_ATTR {
      const auto result = Apply<kOp, T>(kRepeatX ? first_a : lanes.Load(a + i),
                                        kRepeatY ? first_b : lanes.Load(b + i));
      if constexpr (detail::Compares(kOp)) {
        StoreBools(lanes, result, c + i);
      } else {
        lanes.Store(result, c + i);
      }
    });
  }
}

// Both operands repeat only in rows of one element, where it makes no difference.
template <BinaryOp kOp, typename T, typename Out = T>
void Combine(Operand<T> x, Operand<T> y, Matrix<Out> out) {
  if (x.one_per_row) return CombineRows<kOp, true, false>(x, y, out);
  if (y.one_per_row) return CombineRows<kOp, false, true>(x, y, out);
  CombineRows<kOp, false, false>(x, y, out);
}

template <typename T>
void ApplyAffine(detail::Affine<T> map, const T* x, T* y, int64_t count) {
  using Lane = Wrapping<T>;
  const auto* const from = reinterpret_cast<const Lane*>(x);
  auto* const to = reinterpret_cast<Lane*>(y);
  const Vec<Lane> scale = hn::Set(Tag<Lane>(), static_cast<Lane>(map.scale));
  const Vec<Lane> before = hn::Set(Tag<Lane>(), static_cast<Lane>(map.before));
  const Vec<Lane> after = hn::Set(Tag<Lane>(), static_cast<Lane>(map.after));
  ForEachVector<Lane>(count, [&](int64_t i, auto lanes) HWY_ATTR {
    lanes.Store(hn::Add(hn::Mul(scale, hn::Add(lanes.Load(from + i), before)), after), to + i);
  });
}

template <typename T, typename Out, BinaryOp... kOps>
BinaryKernel<T, Out> FindBinary([[maybe_unused]] BinaryOp op) {
  BinaryKernel<T, Out> kernel = nullptr;
  ((kernel = op == kOps ? &Combine<kOps, T, Out> : kernel), ...);
  return kernel;
}

// Which operations are worth a vector form for each type.
template <typename T>
constexpr ElementwiseKernels<T> Kernels() {
  using enum BinaryOp;
  if constexpr (kIsBool<T>) {
    return {FindBinary<T, T, kLogicalAnd, kLogicalOr, kLogicalXor, kLogicalNand>,
            FindBinary<T, uint8_t>};
  } else if constexpr (std::is_integral_v<T>) {
    return {FindBinary<T, T, kSecond, kAdd, kSubtract, kMultiply>, FindBinary<T, uint8_t>,
            ApplyAffine<T>};
  } else if constexpr (std::is_same_v<T, double>) {
    return {FindBinary<T, T, kSecond, kAdd, kSubtract, kMultiply, kDivide>, FindBinary<T, uint8_t>,
            ApplyAffine<T>};
  } else {
    return {FindBinary<T, T, kSecond, kAdd, kSubtract, kMultiply, kDivide, kMax, kMin, kLeakyRelu>,
            FindBinary<T, uint8_t, kEqual, kNotEqual, kLessThan, kLessEqual>, ApplyAffine<T>};
  }
}

template <typename T>
const ElementwiseKernels<T>& Table() {
  static constexpr ElementwiseKernels<T> kKernels = Kernels<T>();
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
template struct ElementwiseKernels<uint8_t>;

}  // namespace scull::math::jit
#endif
