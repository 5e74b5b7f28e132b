#include "paddle/fluid/operators/math/jit/conv_dense_kernels.h"

#include <cstring>
#include <tuple>

#include "paddle/fluid/platform/integer_math.h"

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/conv_dense_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/conv_epilogue-inl.h"
#include "paddle/fluid/operators/math/jit/tuning-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

// A tile is a few pixels by a few panels, each a vector of channels. The usual width takes one
// panel more rather than leave one over, since a tile of one is bound by its loads.
constexpr size_t kUsualPanels = !kTuned<float> ? 1 : kHas32Registers ? 3 : 2;
constexpr size_t kSums = !kTuned<float> ? 4 : kHas32Registers ? 24 : 12;
constexpr size_t TileRows(size_t panels) { return HWY_MIN(8, kSums / panels); }

constexpr bool kPairs = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3;

int64_t Group(int64_t channels, int64_t depth) {
  return kPairs && depth % 2 == 0 && 2 * channels <= int64_t{kUsualPanels} * Lanes<float>() ? 2 : 1;
}

int64_t BlockWidth(int64_t channels, int64_t group) {
  const auto panels = static_cast<size_t>(CeilDiv(channels * group, Lanes<float>()));
  const bool wider = panels % kUsualPanels == 1 && panels > 1;
  return static_cast<int64_t>(wider ? kUsualPanels + 1 : HWY_MIN(panels, kUsualPanels)) *
         Lanes<float>() / group;
}

struct Block {
  const PixelProduct& product;
  const float* weights;
  int64_t channel;
  size_t last_lanes;  // those of its last vector that are stored
};

template <size_t kGroup, typename D>
HWY_INLINE hn::Vec<D> Broadcast(D d, const float* from) {
  if constexpr (kGroup == 1) {
    return hn::Set(d, *from);
  } else {
    double pair = 0;
    std::memcpy(&pair, from, sizeof(pair));
    return hn::BitCast(d, hn::Set(hn::Repartition<double, D>(), pair));
  }
}

// The sums are a parameter pack, because SVE allows no array of vectors. Sum i is that of pixel
// i / kPanels and panel i % kPanels.
template <size_t kPanels, size_t... kSum, typename... V>
HWY_INLINE void StoreTile(const Block& block, int64_t pixel, std::index_sequence<kSum...>,
                          V... sums) {
  const Tag<float> d;
  const int64_t lanes = Lanes<float>();
  const PixelProduct& product = block.product;
  const Partial<float> last{block.last_lanes};
  const bool whole = block.last_lanes == hn::Lanes(d);
  if (product.residuals != nullptr) {
    const float* const* const residuals = product.residuals + pixel;
    const auto load = [&](const float* from, size_t panel) HWY_ATTR {
      from += block.channel + panel * lanes;
      return panel + 1 < kPanels || whole ? hn::LoadU(d, from) : last.Load(from);
    };
    ((sums = hn::Add(sums, load(residuals[kSum / kPanels], kSum % kPanels))), ...);
  }
  Finish(product.epilogue, block.channel, std::index_sequence<kSum % kPanels...>(), sums...);

  float* const* const outputs = product.outputs + pixel;
  const int64_t offset = product.output_offset + block.channel;
  const auto store = [&](Vec<float> sum, float* to, size_t panel) HWY_ATTR {
    to += offset + panel * lanes;
    panel + 1 < kPanels || whole ? hn::StoreU(sum, d, to) : last.Store(sum, to);
  };
  (store(sums, outputs[kSum / kPanels], kSum % kPanels), ...);
}

// Adds each channel's two lanes, which makes one vector of every two panels.
template <size_t kPanels, size_t... kFolded, typename Sums>
HWY_INLINE void StorePairs(const Block& block, int64_t pixel,
                           std::index_sequence<kFolded...> folded, const Sums& sums) {
  constexpr size_t kVectors = (kPanels + 1) / 2;
  const auto fold = [&]<size_t kRow, size_t kLow>() HWY_ATTR {
    const auto low = std::get<kRow * kPanels + kLow>(sums);
    const auto high = std::get<kRow * kPanels + HWY_MIN(kLow + 1, kPanels - 1)>(sums);
    const Tag<float> d;
    const auto bias = hn::LoadU(d, block.product.epilogue.bias + kLow / 2 * hn::Lanes(d));
    // Unqualified, since the scalar target has neither.
    return hn::Add(hn::Add(ConcatEven(d, high, low), ConcatOdd(d, high, low)), bias);
  };
  StoreTile<kVectors>(block, pixel, folded,
                      fold.template operator()<kFolded / kVectors, kFolded % kVectors * 2>()...);
}

// The compiler merges the loads that the sums share.
template <size_t kPanels, size_t kGroup, size_t... kSum, typename... V>
HWY_INLINE void MultiplyTile(const Block& block, int64_t pixel, std::index_sequence<kSum...> order,
                             V... sums) {
  const Tag<float> d;
  const int64_t lanes = Lanes<float>();
  const float* const* const inputs = block.product.inputs + pixel;
  const float* weights = block.weights;
  for (const int64_t run : block.product.runs) {
    int64_t k = run;
    const int64_t end = run + block.product.depth;
    do {
      ((sums = hn::MulAdd(Broadcast<kGroup>(d, inputs[kSum / kPanels] + k),
                          hn::LoadU(d, weights + kSum % kPanels * lanes), sums)),
       ...);
      weights += kPanels * lanes;
    } while ((k += kGroup) != end);
  }
  if constexpr (kGroup == 1) {
    StoreTile<kPanels>(block, pixel, order, sums...);
  } else {
    constexpr size_t kFolded = sizeof...(kSum) / kPanels * ((kPanels + 1) / 2);
    StorePairs<kPanels>(block, pixel, std::make_index_sequence<kFolded>(), std::tie(sums...));
  }
}

template <size_t kPanels, size_t kGroup, size_t... kSum>
HWY_NOINLINE HWY_FLATTEN void MultiplyTiles(const Block& block, int64_t first, int64_t last,
                                            std::index_sequence<kSum...> order) {
  const Tag<float> d;
  const float* const bias = block.product.epilogue.bias + block.channel;
  for (int64_t pixel = first; pixel < last; pixel += sizeof...(kSum) / kPanels) {
    MultiplyTile<kPanels, kGroup>(
        block, pixel, order,
        kGroup == 1 ? hn::LoadU(d, bias + kSum % kPanels * Lanes<float>()) : hn::Zero(d)...);
  }
}

template <size_t kGroup, size_t kPanels = kUsualPanels + (kTuned<float> && kGroup == 1 ? 1 : 0)>
HWY_INLINE void MultiplyBlock(const Block& block, int64_t panels) {
  if constexpr (kPanels > 1) {
    if (panels < int64_t{kPanels}) return MultiplyBlock<kGroup, kPanels - 1>(block, panels);
  }
  // The last few pixels get a tile of half the height.
  constexpr int64_t kRows = TileRows(kPanels);
  const int64_t pixels = block.product.pixels;
  const int64_t rest = pixels % kRows <= kRows / 2 ? pixels % kRows : 0;
  MultiplyTiles<kPanels, kGroup>(block, 0, pixels - rest,
                                 std::make_index_sequence<kRows * kPanels>());
  if (rest == 0) return;
  MultiplyTiles<kPanels, kGroup>(block, pixels - rest, pixels,
                                 std::make_index_sequence<kRows / 2 * kPanels>());
}

void Multiply(const PixelProduct& product) {
  const int64_t lanes = Lanes<float>();
  const int64_t depth = std::ssize(product.runs) * product.depth;
  for (int64_t channel = 0, width = 0; channel < product.channels; channel += width) {
    const int64_t left = product.channels - channel;
    width = product.group == 1 ? BlockWidth(left, 1) : left;
    const bool whole = product.padded_outputs || left > width;
    const Block block = {product, product.weights + channel * depth, channel,
                         static_cast<size_t>(whole ? lanes : (left - 1) % lanes + 1)};
    const int64_t panels = CeilDiv(width * product.group, lanes);
    if (product.group == 1) {
      MultiplyBlock<1>(block, panels);
    } else {
      MultiplyBlock<kPairs ? 2 : 1>(block, panels);
    }
  }
}

const DenseConvKernels& Table() {
  static const DenseConvKernels kernels = {Multiply, Group, BlockWidth};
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
