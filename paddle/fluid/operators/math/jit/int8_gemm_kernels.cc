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

// sums += factor * row k of a block.
void AddWeightRow(detail::Panels<const float> block, int64_t k, float factor, float* sums,
                  int64_t columns) {
  const Tag<float> d;
  const Tag<int32_t> di;
  const int64_t steps = int8::Steps(block.depth);
  const int64_t words_at = int8::VectorOf(k, steps) * Lanes<float>();
  const int64_t scales_at = 2 * steps * Lanes<float>();
  const int above = 24 - 8 * int8::ByteOf(k, steps);
  const Words offset = hn::ShiftLeft<24>(hn::Set(di, int8::kWeightOffset));
  ForEachVector<float>(columns, [&](int64_t i, auto lanes) HWY_ATTR {
    const Words words = hn::BitCast(di, hn::LoadU(d, block.data + words_at));
    const Words weights = hn::ShiftRight<24>(hn::Xor(hn::ShiftLeftSame(words, above), offset));
    const auto exact = hn::Mul(hn::ConvertTo(d, weights), hn::LoadU(d, block.data + scales_at));
    lanes.Store(hn::MulAdd(exact, hn::Set(d, factor), lanes.Load(sums + i)), sums + i);
    block.data += block.stride;
  });
}

// Beside the sums, the registers hold two vectors of each panel, two of one row, and what a step
// needs.
template <typename Dot>
struct Int8Tile : Tile<float> {
  static constexpr bool kQuantizes = true;
  static constexpr size_t kMaxRows = !kTuned<float> ? 1 : kHas32Registers ? 5 : 3;
  static constexpr size_t kMaxPanels = !kTuned<float> ? 1 : kHas32Registers ? 3 : 2;
  static constexpr size_t kMaxSums = kMaxRows * kMaxPanels;
  static constexpr int64_t kBlockDepth = int8::kBlockDepth;

  static int64_t PanelVectors(int64_t terms) {
    return terms / kBlockDepth * int8::BlockVectors(kBlockDepth);
  }
  // Returns whether the rows have outliers, which Multiply leaves out.
  bool Quantize(int64_t rows) {
    ahead = reinterpret_cast<uintptr_t>(a[rows - 1] + depth);
    ahead_end = ahead + kMaxRows * depth * sizeof(float);
    return QuantizeRows(a, rows, depth, quantized);
  }
  void AddOutliers(const float* panels, Matrix<float> sums) const {
    for (int64_t row = 0; row < sums.rows; ++row) {
      for (int i = 0; i < quantized[row].outliers; ++i) {
        const int64_t k = quantized[row].outlier_indices[i];
        AddWeightRow({panels, depth, panel_stride}, k, a[row][k], sums[row], sums.columns);
      }
    }
  }

  template <size_t kRows, size_t kPanels>
  HWY_NOINLINE void Multiply() const {
    Start<kPanels>(std::make_index_sequence<kRows * kPanels>());
  }

 private:
  HWY_INLINE Words Weights(const float* w, size_t panel) const {
    return hn::BitCast(Tag<int32_t>(), hn::LoadU(Tag<float>(), w + panel * panel_stride));
  }

  template <typename Begun>
  HWY_INLINE void Begin(const float* w, int64_t j, size_t row, size_t panel, Begun* begun) const {
    const Tag<int32_t> di;
    begun[panel] =
        Dot::Begin(Weights(w, panel), hn::Set(di, quantized[row].front[j]),
                   Weights(w + Lanes<float>(), panel), hn::Set(di, quantized[row].back[j]));
  }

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
    uintptr_t line = ahead;
    for (int64_t j = 0, steps = int8::Steps(depth); j < steps; ++j, w += 2 * lanes, line += 64) {
      __builtin_prefetch(reinterpret_cast<const void*>(line), 0, 2);
      if constexpr (requires { Dot::Begin; }) {
        // Each panel has its next row begun.
        constexpr size_t kLastRow = std::max({kRow...});
        typename Dot::Begun begun[kMaxPanels];
        ((kRow == 0 ? Begin(w, j, 0, kPanel, begun) : void()), ...);
        ((sums = Dot::Finish(sums, begun[kPanel]),
          kRow < kLastRow ? Begin(w, j, kRow + 1, kPanel, begun) : void()),
         ...);
      } else {
        ((sums = Dot::Step(sums, Weights(w, kPanel), hn::Set(di, quantized[kRow].front[j]),
                           Weights(w + lanes, kPanel), hn::Set(di, quantized[kRow].back[j]))),
         ...);
      }
    }
    if (line < ahead_end) ahead = line;
    StoreTile<float>(
        *this, rows, panels,
        hn::Mul(hn::Mul(hn::ConvertTo(d, sums), hn::LoadU(d, w + kPanel * panel_stride)),
                hn::Set(d, quantized[kRow].scale))...);
  }

  int8::Row quantized[kMaxRows];
  // The next rows of a usually follow these. They are prefetched a line at each step, since nothing
  // would hide the wait for them while they are quantised.
  mutable uintptr_t ahead;
  uintptr_t ahead_end;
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
