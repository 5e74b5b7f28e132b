#include "paddle/fluid/operators/math/detail/gemm.h"

#include <algorithm>

#include "paddle/fluid/operators/math/detail/matmul.h"
#include "paddle/fluid/operators/math/detail/matrices.h"
#include "paddle/fluid/operators/math/detail/transpose.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math::detail {
namespace {

// Blocks are a multiple of this many panels, which the common tile widths divide.
constexpr int64_t kPanelStep = 6;

template <typename T>
jit::Product<T> Part(jit::Product<T> product, int64_t lanes, int64_t row, int64_t row_end,
                     int64_t panel, int64_t panel_end) {
  const int64_t column = panel * lanes;
  const int64_t columns = std::min(panel_end * lanes, product.c.columns) - column;
  if (product.a_rows != nullptr) {
    product.a_rows += row;
  } else {
    product.a = product.a.Rows(row, row_end - row);
  }
  product.b = product.b.From(panel);
  product.c = product.c.Rows(row, row_end - row).Columns(column, columns);
  if (product.addend.data != nullptr) product.addend.data = product.addend[row] + column;
  return product;
}

template <typename T>
const jit::ProductKernel<T>& KernelFor(const CpuContext& context, const Panels<const T>& b) {
  if constexpr (std::is_same_v<T, float>) {
    if (b.quantized) return jit::Get<jit::Int8GemmKernels>(context).product;
  }
  return jit::Get<jit::GemmKernels<T>>(context).product;
}

template <typename T>
Matrix<const T> Transposed(const CpuContext& context, Scratch& scratch, Matrix<const T> from) {
  constexpr int64_t kSize = sizeof(T);
  const Matrix<T> to = TakeMatrix<T>(scratch, from.columns, from.rows);
  if (from.rows == 0 || from.columns == 0) return to;
  Transpose(context, {kSize, from.rows, from.columns, from.stride * kSize, to.stride * kSize},
            reinterpret_cast<const std::byte*>(from.data), reinterpret_cast<std::byte*>(to.data));
  return to;
}

}  // namespace

template <typename T>
void Gemm(const CpuContext& context, const jit::Product<T>& product, bool threaded) {
  const jit::ProductKernel<T>& kernel = KernelFor(context, product.b);
  const int64_t lanes = jit::Get<jit::GemmKernels<T>>(context).lanes;
  const Matrix<T> c = product.c;
  if (c.rows == 0 || c.columns == 0) return;
  // For one row, hardly any data moves between cores, so sharing pays at half the usual cost. That
  // cost already overstates an int8 b, which has a quarter of the bytes.
  const int64_t cost = GemmCost(c.rows, c.columns, product.b.depth);
  const bool shares_early = c.rows == 1 && !product.b.quantized;
  const int threads = threaded ? context.ThreadsFor(shares_early ? 2 * cost : cost) : 1;

  // Each tile of rows streams a block of b, which should stay in the second-level cache.
  const int64_t bytes = c.columns * std::min(product.b.depth, kernel.block_depth) *
                        (product.b.quantized ? 1 : int64_t{sizeof(T)});
  const int64_t block_bytes = L2CacheBytes() / 2;
  if (threads == 1 && bytes <= block_bytes) return kernel.multiply(product);
  int64_t column_parts = std::max<int64_t>(1, CeilDiv(bytes, block_bytes));

  // Few rows are shared out by columns, so that each core keeps its own part of b between calls.
  const int64_t panels = CeilDiv(c.columns, lanes);
  const int64_t tiles = CeilDiv(c.rows, kernel.tile_rows);
  const bool by_columns = tiles < 4 * threads && panels >= threads;
  if (by_columns) column_parts = RoundUp(column_parts, threads);
  const int64_t row_parts = by_columns || threads == 1 ? 1 : std::min<int64_t>(tiles, 4 * threads);
  const int64_t panel_step = by_columns && threads > 1 ? 1 : kPanelStep;

  const auto row = [&](int64_t part) {
    return std::min(c.rows, PartStart(tiles, row_parts, part) * kernel.tile_rows);
  };
  const auto panel = [&](int64_t part) {
    return std::min(panels,
                    PartStart(CeilDiv(panels, panel_step), column_parts, part) * panel_step);
  };
  const auto multiply = [&](int64_t task, int /*thread*/) {
    const int64_t i = task % row_parts;
    const int64_t j = task / row_parts;
    if (panel(j) == panel(j + 1)) return;
    kernel.multiply(Part(product, lanes, row(i), row(i + 1), panel(j), panel(j + 1)));
  };
  if (threads > 1) return context.RunTasks(row_parts * column_parts, multiply);
  for (int64_t task = 0; task < column_parts; ++task) multiply(task, 0);
}

template <typename T>
void Matmul(const CpuContext& context, Matrix<const T> a, Matrix<const T> b, Matrix<T> c,
            MatmulOptions options) {
  if (c.rows == 0 || c.columns == 0) return;
  // A weight's gradient sums over a whole batch. In slices, the copies of a and b stay in cache.
  constexpr int64_t kSliceDepth = 256;
  if (options.transpose_a && !options.transpose_b && a.rows > kSliceDepth) {
    for (int64_t first = 0; first < a.rows; first += kSliceDepth) {
      const int64_t depth = std::min(kSliceDepth, a.rows - first);
      Matmul(context, a.Rows(first, depth), b.Rows(first, depth), c, options);
      options.accumulate = true;
    }
    return;
  }
  Scratch scratch(context);
  if (options.transpose_a) a = Transposed(context, scratch, a);
  PackedWeight packed(scratch.allocator());
  packed.Pack(context,
              Tensor::Borrow(const_cast<T*>(b.data), kDataTypeOf<T>, {b.rows, b.columns},
                             Place::Cpu(), b.stride),
              {.transpose = options.transpose_b});
  Gemm<T>(context, {a, packed.panels<T>(), c, options.accumulate ? c : Matrix<T>()});
}

template void Gemm(const CpuContext&, const jit::Product<float>&, bool);
template void Gemm(const CpuContext&, const jit::Product<double>&, bool);
template void Matmul(const CpuContext&, Matrix<const float>, Matrix<const float>, Matrix<float>,
                     MatmulOptions);
template void Matmul(const CpuContext&, Matrix<const double>, Matrix<const double>, Matrix<double>,
                     MatmulOptions);

}  // namespace scull::math::detail
