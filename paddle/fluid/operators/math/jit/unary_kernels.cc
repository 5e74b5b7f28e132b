#include "paddle/fluid/operators/math/jit/unary_kernels.h"

#include <algorithm>

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/unary_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/unary-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

using Parameters = detail::UnaryParameters<float>;

// Less than a vector goes through a padded copy, so that each operation is compiled only once.
HWY_NOINLINE void MapTail(UnaryKernel<float> kernel, const Parameters& parameters, const float* x,
                          const float* dy, float* out, int64_t count) {
  float padded_x[hn::MaxLanes(Tag<float>())] = {};
  float padded_dy[hn::MaxLanes(Tag<float>())] = {};
  std::copy_n(x, count, padded_x);
  if (dy != nullptr) std::copy_n(dy, count, padded_dy);
  kernel(parameters, padded_x, dy != nullptr ? padded_dy : nullptr, padded_x, Lanes<float>());
  std::copy_n(padded_x, count, out);
}

template <UnaryOp kOp>
void Map(const Parameters& parameters, const float* x, const float* dy, float* out, int64_t count) {
  const Parameters local = parameters;  // which no store can change, so it stays in registers
  const Whole<float> lanes;
  const int64_t step = Lanes<float>();
  const int64_t whole = count - count % step;
  if (dy == nullptr) {
    for (int64_t i = 0; i < whole; i += step) {
      lanes.Store(ValueAt<kOp>(local, lanes.Load(x + i)), out + i);
    }
  } else {
    for (int64_t i = 0; i < whole; i += step) {
      lanes.Store(hn::Mul(lanes.Load(dy + i), SlopeAt<kOp>(local, lanes.Load(x + i))), out + i);
    }
    dy += whole;
  }
  if (whole < count) MapTail(Map<kOp>, parameters, x + whole, dy, out + whole, count - whole);
}

template <UnaryOp... kOps>
UnaryKernel<float> FindAmong(detail::UnaryOps<kOps...> /*ops*/, UnaryOp op) {
  UnaryKernel<float> kernel = nullptr;
  ((kernel = op == kOps ? &Map<kOps> : kernel), ...);
  return kernel;
}

UnaryKernel<float> Find(UnaryOp op) { return FindAmong(detail::FloatOps<>(), op); }

const UnaryKernels& Table() {
  static constexpr UnaryKernels kKernels = {Find};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

const UnaryKernels& UnaryKernels::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(UnaryKernels, Table, isa);
}

}  // namespace scull::math::jit
#endif
