// Internal: walks a register tile, of floats or of int8, over a product.
#if defined(SCULL_JIT_GEMM_WALK_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SCULL_JIT_GEMM_WALK_INL_H_
#undef SCULL_JIT_GEMM_WALK_INL_H_
#else
#define SCULL_JIT_GEMM_WALK_INL_H_
#endif

#include <algorithm>

#include "paddle/fluid/operators/math/jit/activation-inl.h"
#include "paddle/fluid/operators/math/jit/gemm_kernels.h"
#include "paddle/fluid/operators/math/jit/gemm_tile-inl.h"
#include "paddle/fluid/platform/integer_math.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {

// Tiles read and write whole vectors, so a last panel of fewer `columns` goes through a buffer.
template <typename AnyTile, typename T = typename AnyTile::Element>
void MultiplyPartialPanel(AnyTile& tile, int64_t rows, int64_t columns) {
  constexpr int64_t kStride = hn::MaxLanes(Tag<T>());
  T buffer[AnyTile::kMaxRows * kStride];
  const Whole<T> whole;
  const Partial<T> partial{static_cast<size_t>(columns)};
  const int64_t addend_stride = tile.addend_stride;
  if (tile.addend != nullptr) {
    for (int64_t row = 0; row < rows; ++row) {
      whole.Store(partial.Load(tile.addend + row * tile.addend_stride), buffer + row * kStride);
    }
    tile.addend = buffer;
    tile.addend_stride = kStride;
  }
  T* const c = std::exchange(tile.c, buffer);
  const int64_t c_stride = std::exchange(tile.c_stride, kStride);
  MultiplyWidestTile(tile, rows, 1);
  tile.addend_stride = addend_stride;
  tile.c_stride = c_stride;
  for (int64_t row = 0; row < rows; ++row) {
    partial.Store(whole.Load(buffer + row * kStride), c + row * c_stride);
  }
}

// Moves `tile` along its rows, over all `columns`.
template <typename AnyTile, typename T = typename AnyTile::Element>
HWY_INLINE void MultiplyRows(AnyTile& tile, int64_t rows, int64_t columns) {
  const int64_t lanes = Lanes<T>();
  for (int64_t left = columns / lanes; left > 0;) {
    const int64_t panels = MultiplyWidestTile(tile, rows, left);
    left -= panels;
    tile.b += panels * tile.panel_stride;
    tile.c += panels * lanes;
    if (tile.addend != nullptr) tile.addend += panels * lanes;
  }
  if (columns % lanes != 0) MultiplyPartialPanel(tile, rows, columns % lanes);
}

template <typename T>
void ActivateRows(Activation activation, Matrix<T> c) {
  for (int64_t row = 0; row < c.rows; ++row) {
    ForEachVector<T>(c.columns, [activation, values = c[row]](int64_t i, auto lanes) HWY_ATTR {
      lanes.Store(Activate(activation, lanes.Load(values + i)), values + i);
    });
  }
}

// The part of the product that comes from `depth` rows of b, starting at `first`.
template <typename AnyTile, typename T>
void MultiplyBlock(const Product<T>& product, int64_t first, int64_t depth) {
  const Matrix<T> c = product.c;
  const Matrix<const T> addend = first == 0 ? product.addend : c;
  const Activation activation =
      first + depth == product.b.depth ? product.activation : Activation::kIdentity;
  AnyTile tile;
  tile.panel_stride = product.b.stride;
  tile.depth = depth;
  tile.addend_stride = addend.stride;
  tile.c_stride = c.stride;
  const T* const b = product.b.data + AnyTile::PanelVectors(first) * Lanes<T>();

  constexpr int64_t kRows = AnyTile::kMaxRows;
  for (int64_t row = 0, rows = 0; row < c.rows; row += rows) {
    // The last two tiles share their rows evenly: a flat one would wait on its loads of b.
    const int64_t left = c.rows - row;
    rows = left <= kRows ? left : std::min(kRows, CeilDiv(left, 2));
    for (int64_t i = 0; i < rows; ++i) {
      tile.a[i] = product.a[product.a_rows != nullptr ? product.a_rows[row + i] : row + i] + first;
    }
    tile.b = b;
    tile.addend = addend.data != nullptr ? addend[row] : nullptr;
    tile.c = c[row];
    tile.relu = activation == Activation::kRelu;
    if constexpr (AnyTile::kQuantizes) {
      const bool outliers = tile.Quantize(rows);
      if (outliers) tile.relu = false;
      MultiplyRows(tile, rows, c.columns);
      if (outliers) tile.AddOutliers(b, c.Rows(row, rows));
    } else {
      MultiplyRows(tile, rows, c.columns);
    }
    if (activation != Activation::kIdentity && !tile.relu)
      ActivateRows(activation, c.Rows(row, rows));
  }
}

template <typename AnyTile, typename T = typename AnyTile::Element>
void Multiply(const Product<T>& product) {
  int64_t first = 0;
  do {
    MultiplyBlock<AnyTile>(product, first, std::min(AnyTile::kBlockDepth, product.b.depth - first));
    first += AnyTile::kBlockDepth;
  } while (first < product.b.depth);
}

template <typename AnyTile>
constexpr ProductKernel<typename AnyTile::Element> kProductKernel = {
    Multiply<AnyTile>, AnyTile::kMaxRows, AnyTile::kBlockDepth};

}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
