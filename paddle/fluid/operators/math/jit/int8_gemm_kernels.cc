// The register tiles for quantised panels.
#include "paddle/fluid/operators/math/jit/gemm_kernels.h"

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/int8_gemm_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/gemm_walk-inl.h"
#include "paddle/fluid/operators/math/jit/int8_dot-inl.h"
#include "paddle/fluid/operators/math/jit/int8_row-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

namespace int8 = detail::int8;

// It quantises its rows of a as it is given them. Beside the sums, the registers hold two vectors
// of each panel, two of one row, and three more for a step.
template <typename Dot>
struct Int8Tile : Tile<float> {
  static constexpr size_t kMaxRows = !kTuned<float> ? 1 : kHas32Registers ? 6 : 3;
  static constexpr size_t kMaxPanels = !kTuned<float> ? 1 : kHas32Registers ? 3 : 2;
  static constexpr size_t kMaxSums = kMaxRows * kMaxPanels;
  static constexpr int64_t kBlockDepth = int8::kBlockDepth;

  static int64_t PanelVectors(int64_t terms) {
    return terms / kBlockDepth * int8::BlockVectors(kBlockDepth);
  }
  void SetRow(int64_t row, const float* values) { QuantizeRow(values, depth, quantized[row]); }

  template <size_t kRows, size_t kPanels>
  HWY_NOINLINE void Multiply() const {
    Start<kPanels>(std::make_index_sequence<kRows * kPanels>());
  }

 private:
  template <size_t kPanels, size_t... kSum>
  HWY_INLINE void Start(std::index_sequence<kSum...>) const {
    Sum(std::index_sequence<(kSum / kPanels)...>(), std::index_sequence<(kSum % kPanels)...>(),
        hn::Set(Tag<int32_t>(), quantized[kSum / kPanels].start)...);
  }

  template <size_t... kRow, size_t... kPanel, typename... V>
  HWY_INLINE void Sum(std::index_sequence<kRow...> rows, std::index_sequence<kPanel...> panels,
                      V... sums) const {
    const Tag<float> d;
    const Tag<int32_t> di;
    const int64_t lanes = Lanes<float>();
    const float* w = b;
    for (int64_t j = 0, steps = int8::Steps(depth); j < steps; ++j, w += 2 * lanes) {
      ((sums = Dot::Step(sums, hn::BitCast(di, hn::LoadU(d, w + kPanel * panel_stride)),
                         hn::Set(di, quantized[kRow].front[j]),
                         hn::BitCast(di, hn::LoadU(d, w + kPanel * panel_stride + lanes)),
                         hn::Set(di, quantized[kRow].back[j]))),
       ...);
    }
    StoreTile<float>(
        *this, rows, panels,
        hn::Mul(hn::Mul(hn::ConvertTo(d, sums), hn::LoadU(d, w + kPanel * panel_stride)),
                hn::Set(d, quantized[kRow].scale))...);
  }

  int8::Row quantized[kMaxRows];
};

template <typename Dot = ExtendedDot>
ProductKernel<float> BestKernel() {
  if constexpr (!std::is_same_v<Dot, BasicDot>) {
    if (Dot::Supported()) return kProductKernel<Int8Tile<Dot>>;
  }
  return kProductKernel<Int8Tile<BasicDot>>;
}

const Int8GemmKernels& Table() {
  static const Int8GemmKernels kernels = {BestKernel()};
  return kernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

const Int8GemmKernels& Int8GemmKernels::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(Int8GemmKernels, Table, isa);
}

}  // namespace scull::math::jit
#endif
