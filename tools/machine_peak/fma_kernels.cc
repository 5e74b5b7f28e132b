#include "tools/machine_peak/fma_kernels.h"

#include <utility>

#define SCULL_SIMD_FILE "tools/machine_peak/fma_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

// Enough independent chains to hide the latency, and few enough for 16 registers.
constexpr int kChains = 12;

template <typename... Chains>
HWY_INLINE float Advance(int64_t rounds, Chains... chains) {
  const Vec<float> factor = Splat<float>(0.75);
  Vec<float> term = Splat<float>(1);
  for (int64_t i = 0; i < rounds; ++i) ((chains = hn::MulAdd(chains, factor, term)), ...);
  ((term = hn::Add(term, chains)), ...);
  return hn::GetLane(hn::SumOfLanes(Tag<float>(), term));
}

template <int... kChain>
HWY_INLINE float Start(int64_t rounds, float value, std::integer_sequence<int, kChain...>) {
  return Advance(rounds, Splat<float>(value + kChain)...);
}

int64_t Spin(int64_t rounds, float* value) {
  *value = Start(rounds, *value, std::make_integer_sequence<int, kChains>());
  return 2 * rounds * kChains * Lanes<float>();
}

const FmaKernels& Table() {
  static constexpr FmaKernels kKernels = {Spin};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

const FmaKernels& FmaKernels::For(Isa isa) { return SCULL_CHOOSE_KERNELS(FmaKernels, Table, isa); }

}  // namespace scull::math::jit
#endif
