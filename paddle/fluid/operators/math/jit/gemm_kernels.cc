#include "paddle/fluid/operators/math/jit/gemm_kernels.h"

#include <algorithm>

#include "paddle/fluid/platform/integer_math.h"

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/gemm_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/activation-inl.h"
#include "paddle/fluid/operators/math/jit/gemm_tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

// Tiles read and write whole vectors, so a last panel of fewer `columns` goes through a buffer.
template <typename T>
void MultiplyPartialPanel(Tile<T> tile, int64_t rows, int64_t columns) {
  constexpr int64_t kStride = hn::MaxLanes(Tag<T>());
  T buffer[kTileRows<T> * kStride];
  const Whole<T> whole;
  const Partial<T> partial{static_cast<size_t>(columns)};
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
  for (int64_t row = 0; row < rows; ++row) {
    partial.Store(whole.Load(buffer + row * kStride), c + row * c_stride);
  }
}

// Moves `tile` along its rows, over all `columns`.
template <typename T>
HWY_INLINE void MultiplyRows(Tile<T>& tile, int64_t rows, int64_t columns) {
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
template <typename T>
void MultiplyBlock(const Product<T>& product, int64_t first, int64_t depth) {
  const Matrix<T> c = product.c;
  const Matrix<const T> addend = first == 0 ? product.addend : c;
  const Activation activation =
      first + depth == product.b.depth ? product.activation : Activation::kIdentity;
  Tile<T> tile = {.panel_stride = product.b.stride,
                  .depth = depth,
                  .addend_stride = addend.stride,
                  .c_stride = c.stride,
                  .relu = activation == Activation::kRelu};

  constexpr int64_t kRows = kTileRows<T>;
  for (int64_t row = 0, rows = 0; row < c.rows; row += rows) {
    // The last two tiles share their rows evenly: a flat one would wait on its loads of b.
    const int64_t left = c.rows - row;
    rows = left <= kRows ? left : std::min(kRows, CeilDiv(left, 2));
    for (int64_t i = 0; i < rows; ++i) {
      tile.a[i] = product.a[product.a_rows != nullptr ? product.a_rows[row + i] : row + i] + first;
    }
    tile.b = product.b.data + first * Lanes<T>();
    tile.addend = addend.data != nullptr ? addend[row] : nullptr;
    tile.c = c[row];
    MultiplyRows(tile, rows, c.columns);
    if (activation > Activation::kRelu) ActivateRows(activation, c.Rows(row, rows));
  }
}

template <typename T>
void Multiply(const Product<T>& product) {
  int64_t first = 0;
  do {
    MultiplyBlock(product, first, std::min(kBlockDepth, product.b.depth - first));
    first += kBlockDepth;
  } while (first < product.b.depth);
}

template <typename T>
void PadAndAdd(const T* x, const T* bias, T* y, int64_t count) {
  const Whole<T> padded;
  ForEachVector<T>(count, [=](int64_t i, auto lanes) HWY_ATTR {
    const auto value = lanes.Load(x + i);
    padded.Store(bias != nullptr ? hn::Add(value, padded.Load(bias + i)) : value, y + i);
  });
}

template <typename T>
const GemmKernels<T>& Table() {
  static const GemmKernels<T> kernels = {Multiply<T>, PadAndAdd<T>, Lanes<T>(), kTileRows<T>};
  return kernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const GemmKernels<T>& GemmKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(GemmKernels, Table<T>, isa);
}

template struct GemmKernels<float>;
template struct GemmKernels<double>;

}  // namespace scull::math::jit
#endif
