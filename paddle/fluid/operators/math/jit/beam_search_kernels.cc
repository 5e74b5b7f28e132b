#include "paddle/fluid/operators/math/jit/beam_search_kernels.h"

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/beam_search_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

template <typename T>
HWY_FLATTEN int64_t FindOutside(const T* values, int64_t begin, int64_t end, T low, T high) {
  const Tag<T> tag;
  const int64_t n = Lanes<T>();
  const auto inside = [=](int64_t i) HWY_ATTR {
    const Vec<T> value = Whole<T>().Load(values + i);
    return hn::And(hn::Ge(value, Splat<T>(low)), hn::Lt(value, Splat<T>(high)));
  };
  int64_t i = begin;
  for (; i + 4 * n <= end; i += 4 * n) {
    const auto all =
        hn::And(hn::And(inside(i), inside(i + n)), hn::And(inside(i + 2 * n), inside(i + 3 * n)));
    if (!hn::AllTrue(tag, all)) break;
  }
  for (; i + n <= end; i += n) {
    const int64_t lane = hn::FindFirstTrue(tag, hn::Not(inside(i)));
    if (lane >= 0) return i + lane;
  }
  while (i < end && values[i] >= low && values[i] < high) ++i;
  return i;
}

template <typename T>
const BeamSearchKernels<T>& Table() {
  static constexpr BeamSearchKernels<T> kKernels = {FindOutside<T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const BeamSearchKernels<T>& BeamSearchKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(BeamSearchKernels, Table<T>, isa);
}

template struct BeamSearchKernels<float>;
template struct BeamSearchKernels<double>;

}  // namespace scull::math::jit
#endif
