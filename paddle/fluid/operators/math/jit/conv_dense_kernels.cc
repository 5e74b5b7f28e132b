#include "paddle/fluid/operators/math/jit/conv_dense_kernels.h"

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/conv_dense_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/conv_epilogue-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

constexpr bool kTuned = HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128;
constexpr bool kHas32Registers = HWY_ARCH_ARM_A64 || (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3);
// A tile is a few pixels by a few panels, each a vector of channels. The usual width takes one
// panel more rather than leave one over, since a tile of one is bound by its loads.
constexpr size_t kUsualPanels = !kTuned ? 1 : kHas32Registers ? 3 : 2;
constexpr size_t kSums = !kTuned ? 4 : kHas32Registers ? 24 : 12;
constexpr size_t TileRows(size_t panels) { return HWY_MIN(8, kSums / panels); }

int64_t BlockWidth(int64_t channels) {
  const auto panels = static_cast<size_t>((channels + Lanes<float>() - 1) / Lanes<float>());
  const bool wider = panels % kUsualPanels == 1 && panels > 1;
  return static_cast<int64_t>(wider ? kUsualPanels + 1 : HWY_MIN(panels, kUsualPanels)) *
         Lanes<float>();
}

struct Block {
  const PixelProduct& product;
  const float* weights;
  int64_t channel;
  size_t last_lanes;  // those of its last panel that are channels
};

// The sums are a parameter pack, because SVE allows no array of vectors. Sum i is that of pixel
// kRow[i] and panel kPanel[i]; the compiler merges the loads that they share.
template <size_t kPanels, size_t... kRow, size_t... kPanel, typename... V>
HWY_INLINE void MultiplyTile(const Block& block, int64_t pixel, std::index_sequence<kRow...>,
                             std::index_sequence<kPanel...> panels, V... sums) {
  const Tag<float> d;
  const int64_t lanes = Lanes<float>();
  const PixelProduct& product = block.product;
  const float* const* const inputs = product.inputs + pixel;
  const float* weights = block.weights;
  for (const int64_t run : product.runs) {
    int64_t k = run;
    const int64_t end = run + product.depth;
    do {
      ((sums =
            hn::MulAdd(hn::Set(d, inputs[kRow][k]), hn::LoadU(d, weights + kPanel * lanes), sums)),
       ...);
      weights += kPanels * lanes;
    } while (++k < end);
  }

  const Partial<float> last{block.last_lanes};
  const bool whole = block.last_lanes == hn::Lanes(d);
  if (product.residuals != nullptr) {
    const float* const* const residuals = product.residuals + pixel;
    const auto load = [&](const float* from, size_t panel) HWY_ATTR {
      from += block.channel + panel * lanes;
      return panel + 1 < kPanels || whole ? hn::LoadU(d, from) : last.Load(from);
    };
    ((sums = hn::Add(sums, load(residuals[kRow], kPanel))), ...);
  }
  Finish(product.epilogue, block.channel, panels, sums...);

  float* const* const outputs = product.outputs + pixel;
  const int64_t offset = product.output_offset + block.channel;
  const auto store = [&](Vec<float> sum, float* to, size_t panel) HWY_ATTR {
    to += offset + panel * lanes;
    panel + 1 < kPanels || whole ? hn::StoreU(sum, d, to) : last.Store(sum, to);
  };
  (store(sums, outputs[kRow], kPanel), ...);
}

template <size_t kPanels, size_t... kSum>
HWY_NOINLINE HWY_FLATTEN void MultiplyTiles(const Block& block, int64_t first, int64_t last,
                                            std::index_sequence<kSum...>) {
  const float* const bias = block.product.epilogue.bias + block.channel;
  for (int64_t pixel = first; pixel < last; pixel += sizeof...(kSum) / kPanels) {
    MultiplyTile<kPanels>(block, pixel, std::index_sequence<kSum / kPanels...>(),
                          std::index_sequence<kSum % kPanels...>(),
                          hn::LoadU(Tag<float>(), bias + kSum % kPanels * Lanes<float>())...);
  }
}

template <size_t kPanels = kUsualPanels + (kTuned ? 1 : 0)>
HWY_INLINE void MultiplyBlock(const Block& block, int64_t panels) {
  if constexpr (kPanels > 1) {
    if (panels < int64_t{kPanels}) return MultiplyBlock<kPanels - 1>(block, panels);
  }
  // The last few pixels get a tile of half the height.
  constexpr int64_t kRows = TileRows(kPanels);
  const int64_t pixels = block.product.pixels;
  const int64_t rest = pixels % kRows <= kRows / 2 ? pixels % kRows : 0;
  MultiplyTiles<kPanels>(block, 0, pixels - rest, std::make_index_sequence<kRows * kPanels>());
  if (rest == 0) return;
  MultiplyTiles<kPanels>(block, pixels - rest, pixels,
                         std::make_index_sequence<kRows / 2 * kPanels>());
}

void Multiply(const PixelProduct& product) {
  const int64_t lanes = Lanes<float>();
  const int64_t depth = std::ssize(product.runs) * product.depth;
  for (int64_t channel = 0, width = 0; channel < product.channels; channel += width) {
    const int64_t left = product.channels - channel;
    width = BlockWidth(left);
    const auto last_lanes = static_cast<size_t>(HWY_MIN(lanes, left - width + lanes));
    MultiplyBlock({product, product.weights + channel * depth, channel, last_lanes}, width / lanes);
  }
}

const DenseConvKernels& Table() {
  static const DenseConvKernels kernels = {Multiply, BlockWidth, Lanes<float>()};
  return kernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

const DenseConvKernels& DenseConvKernels::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(DenseConvKernels, Table, isa);
}

}  // namespace scull::math::jit
#endif
