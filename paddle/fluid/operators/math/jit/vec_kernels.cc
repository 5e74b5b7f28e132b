#include "paddle/fluid/operators/math/jit/vec_kernels.h"

#include "paddle/fluid/platform/integer_math.h"

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/vec_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/exp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

// out = formula(inputs...), a vector at a time.
template <typename T, typename Formula, typename... Inputs>
HWY_INLINE void Map(T* out, int64_t count, const Formula& formula, const Inputs*... inputs) {
  ForEachVector<T>(count, [=](int64_t i, auto lanes) HWY_ATTR {
    lanes.Store(formula(lanes.Load(inputs + i)...), out + i);
  });
}

template <typename T>
void Exponential(const T* x, T* y, int64_t count) {
  const auto formula = [](auto v) HWY_ATTR { return Exp(v); };
  Map(y, count, formula, x);
}

template <typename T>
void Scale(T a, const T* x, T* y, int64_t count) {
  const auto formula = [a](auto v) HWY_ATTR { return hn::Mul(Splat<T>(a), v); };
  Map(y, count, formula, x);
}

template <typename T>
void AddBias(T a, const T* x, T* y, int64_t count) {
  const auto formula = [a](auto v) HWY_ATTR { return hn::Add(v, Splat<T>(a)); };
  Map(y, count, formula, x);
}

template <typename T>
void BiasSub(T a, const T* x, T* y, int64_t count) {
  const auto formula = [a](auto v) HWY_ATTR { return hn::Sub(Splat<T>(a), v); };
  Map(y, count, formula, x);
}

template <typename T>
void Clip(T low, const T* x, T* y, int64_t count) {
  const auto formula = [low](auto v) HWY_ATTR { return AtLeast(v, Splat<T>(low)); };
  Map(y, count, formula, x);
}

template <typename T>
void AddArrays(const T* x, const T* y, T* out, int64_t count) {
  const auto formula = [](auto a, auto b) HWY_ATTR { return hn::Add(a, b); };
  Map(out, count, formula, x, y);
}

template <typename T>
void MulArrays(const T* x, const T* y, T* out, int64_t count) {
  const auto formula = [](auto a, auto b) HWY_ATTR { return hn::Mul(a, b); };
  Map(out, count, formula, x, y);
}

template <typename T>
void Cross(const T* x, const T* y, const T* z, T* out, int64_t count) {
  const auto formula = [](auto gate, auto a, auto b) HWY_ATTR {
    return hn::MulAdd(gate, a, hn::Mul(hn::Sub(Splat<T>(1), gate), b));
  };
  Map(out, count, formula, x, y, z);
}

// Folds `accumulate(sum, inputs...)` over the arrays. Halving them keeps each chain of roundings
// short, and four chains hide the latency.
template <typename T, typename Accumulate, typename... Inputs>
T PairwiseSum(int64_t count, const Accumulate& accumulate, const Inputs*... inputs) {
  const int64_t width = Lanes<T>();
  const int64_t block = 128 * width;
  if (count > block) {
    const int64_t half = RoundUp(count / 2, block);
    return PairwiseSum<T>(half, accumulate, inputs...) +
           PairwiseSum<T>(count - half, accumulate, (inputs + half)...);
  }

  const Whole<T> whole;
  Vec<T> a = Splat<T>(0), b = a, c = a, d = a;
  int64_t i = 0;
  for (; i + 4 * width <= count; i += 4 * width) {
    a = accumulate(a, whole.Load(inputs + i)...);
    b = accumulate(b, whole.Load(inputs + i + width)...);
    c = accumulate(c, whole.Load(inputs + i + 2 * width)...);
    d = accumulate(d, whole.Load(inputs + i + 3 * width)...);
  }
  ForEachVector<T>(count - i, [&](int64_t j, auto lanes)
                                  HWY_ATTR { a = accumulate(a, lanes.Load(inputs + i + j)...); });
  return hn::GetLane(hn::SumOfLanes(Tag<T>(), hn::Add(hn::Add(a, b), hn::Add(c, d))));
}

template <typename T>
T Sum(const T* x, int64_t count) {
  const auto accumulate = [](auto sum, auto v) HWY_ATTR { return hn::Add(sum, v); };
  return PairwiseSum<T>(count, accumulate, x);
}

template <typename T>
T Dot(const T* x, const T* y, int64_t count) {
  const auto accumulate = [](auto sum, auto a, auto b) HWY_ATTR { return hn::MulAdd(a, b, sum); };
  return PairwiseSum<T>(count, accumulate, x, y);
}

template <typename T>
const VecKernels<T>& Table() {
  static constexpr VecKernels<T> kKernels = {Exponential<T>, Scale<T>,     AddBias<T>,   BiasSub<T>,
                                             Clip<T>,        AddArrays<T>, MulArrays<T>, Cross<T>,
                                             Sum<T>,         Dot<T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const VecKernels<T>& VecKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(VecKernels, Table<T>, isa);
}

template struct VecKernels<float>;
template struct VecKernels<double>;

}  // namespace scull::math::jit
#endif
