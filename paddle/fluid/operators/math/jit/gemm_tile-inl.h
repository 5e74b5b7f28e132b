// Internal: the register tiles of our GEMM.
#if defined(SCULL_JIT_GEMM_TILE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SCULL_JIT_GEMM_TILE_INL_H_
#undef SCULL_JIT_GEMM_TILE_INL_H_
#else
#define SCULL_JIT_GEMM_TILE_INL_H_
#endif

#include <utility>

#include "paddle/fluid/operators/math/jit/tuning-inl.h"
#include "paddle/fluid/operators/math/jit/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {

// The sums that stay in registers beside a row of b, and the rows of the tallest tile.
template <typename T>
constexpr size_t kTileSums = !kTuned<T>        ? 6
                             : kHas32Registers ? 24
                                               : 12;
template <typename T>
constexpr size_t kTileRows = !kTuned<T>        ? 3
                             : kHas32Registers ? 8
                                               : 6;
// Six independent sums hide most of the FMA's latency, even for one row.
constexpr size_t kTilePanels = 6;

template <typename T>
struct Tile {
  using Element = T;
  static constexpr bool kQuantizes = false;
  static constexpr size_t kMaxRows = kTileRows<T>;
  static constexpr size_t kMaxPanels = kTilePanels;
  static constexpr size_t kMaxSums = kTileSums<T>;
  // Sums are taken this many terms at a time, so that the rows of a stay in the first-level cache.
  // It is a constant because it decides their order.
  static constexpr int64_t kBlockDepth = 512;

  // The vectors of a panel that hold its first `terms` rows.
  static int64_t PanelVectors(int64_t terms) { return terms; }
  template <size_t kRows, size_t kPanels>
  void Multiply() const;

  const T* a[kMaxRows];
  const T* b;
  int64_t panel_stride;
  int64_t depth;
  const T* addend;
  int64_t addend_stride;
  T* c;
  int64_t c_stride;
  bool relu;
};

// The sums are a parameter pack, because SVE allows no array of vectors. Sum i is that of row
// kRow[i] and panel kPanel[i]; the compiler merges the loads that they share.
template <typename T, size_t... kRow, size_t... kPanel, typename... V>
HWY_INLINE void StoreTile(const Tile<T>& tile, std::index_sequence<kRow...>,
                          std::index_sequence<kPanel...>, V... sums) {
  const Tag<T> d;
  const int64_t lanes = Lanes<T>();
  if (const T* addend = tile.addend; addend != nullptr) {
    ((sums = hn::Add(sums, hn::LoadU(d, addend + kRow * tile.addend_stride + kPanel * lanes))),
     ...);
  }
  if (tile.relu) ((sums = AtLeast(sums, hn::Zero(d))), ...);
  T* const c = tile.c;
  const int64_t c_stride = tile.c_stride;
  (hn::StoreU(sums, d, c + kRow * c_stride + kPanel * lanes), ...);
}

template <typename T, size_t... kRow, size_t... kPanel, typename... V>
HWY_INLINE void MultiplyTile(const Tile<T>& tile, std::index_sequence<kRow...> rows,
                             std::index_sequence<kPanel...> panels, V... sums) {
  const Tag<T> d;
  const int64_t lanes = Lanes<T>();
  const T* b = tile.b;
  for (int64_t k = 0; k < tile.depth; ++k, b += lanes) {
    ((sums = hn::MulAdd(hn::Set(d, tile.a[kRow][k]), hn::LoadU(d, b + kPanel * tile.panel_stride),
                        sums)),
     ...);
  }
  StoreTile(tile, rows, panels, sums...);
}

// The longer side varies slowest, so that only the shorter one's operands occupy registers.
template <typename T, size_t kRows, size_t kPanels, size_t... kSum>
HWY_INLINE void MultiplyTile(const Tile<T>& tile, std::index_sequence<kSum...>) {
  constexpr bool kTall = kRows >= kPanels;
  MultiplyTile(tile, std::index_sequence<(kTall ? kSum / kPanels : kSum % kRows)...>(),
               std::index_sequence<(kTall ? kSum % kPanels : kSum / kRows)...>(),
               (static_cast<void>(kSum), hn::Zero(Tag<T>()))...);
}

template <typename T, size_t kRows, size_t kPanels>
HWY_NOINLINE void MultiplyTile(const Tile<T>& tile) {
  MultiplyTile<T, kRows, kPanels>(tile, std::make_index_sequence<kRows * kPanels>());
}

template <typename T>
template <size_t kRows, size_t kPanels>
HWY_INLINE void Tile<T>::Multiply() const {
  MultiplyTile<T, kRows, kPanels>(*this);
}

// Computes as many of `panels` as one tile of `rows` can hold, and returns that number.
template <typename AnyTile, size_t kRows = AnyTile::kMaxRows,
          size_t kPanels = HWY_MIN(AnyTile::kMaxPanels, AnyTile::kMaxSums / kRows)>
HWY_INLINE int64_t MultiplyWidestTile(const AnyTile& tile, size_t rows, size_t panels) {
  if constexpr (kRows > 1) {
    if (rows < kRows) return MultiplyWidestTile<AnyTile, kRows - 1>(tile, rows, panels);
  }
  if constexpr (kPanels > 1) {
    if (panels < kPanels)
      return MultiplyWidestTile<AnyTile, kRows, kPanels - 1>(tile, kRows, panels);
  }
  tile.template Multiply<kRows, kPanels>();
  return kPanels;
}

}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
