#include "paddle/fluid/operators/math/transpose.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "paddle/fluid/operators/math/detail/byte_rows.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/transpose.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math {
namespace {

using detail::Transposition;
using enum Transposition::Array;

// The axes counted from 0.
Shape CheckAxes(const ArgumentCheck& check, const Shape& given, const Tensor& x) {
  Shape axes = given;
  uint32_t seen = 0;
  for (int i = 0; i < axes.rank(); ++i) {
    axes[i] = check.Axis(static_cast<int>(std::clamp<int64_t>(axes[i], INT32_MIN, INT32_MAX)), x);
    seen |= 1u << axes[i];
  }
  SCULL_ENFORCE(axes.rank() == x.rank() && seen == (1u << x.rank()) - 1,
                "transpose: axes must name each axis of {} once, got {}", x, given);
  return axes;
}

// `loops` are in the output's order, and more than a plain copy.
Transposition Plan(const detail::StridedLoops<2>& loops, int64_t element_bytes) {
  const auto* loop = loops.loops;
  Transposition plan = {.cell_bytes = element_bytes};
  if (loop->strides[kFrom] == element_bytes) plan.cell_bytes *= (loop++)->size;
  plan.rows = loop->size;
  plan.from_stride = loop->strides[kFrom];
  while (++loop != loops.loops + loops.rank) {
    if (loop->strides[kFrom] == plan.cell_bytes) {
      plan.columns = loop->size;
      plan.to_stride = loop->strides[kTo];
    } else {
      plan.batch.Wrap(loop->size, loop->strides);
    }
  }
  return plan;
}

template <typename Context>
void Reorder(const Context& context, ArgumentCheck& check, const Shape& axes, const Tensor& x,
             const char* name, Tensor* y) {
  const int rank = x.rank();
  Shape shape = axes;
  for (int i = 0; i < rank; ++i) shape[i] = x.dim(static_cast<int>(axes[i]));
  check.Output(name, y, x.dtype(), shape, {.lod = axes[0] == 0 ? x.lod() : Lod()});
  if (x.numel() == 0) return;

  const int64_t size = SizeOf(x.dtype());
  detail::StridedLoops<2> loops;
  for (int i = rank - 1; i >= 0; --i) {
    loops.Wrap(shape[i], {size * x.shape().Product(static_cast<int>(axes[i]) + 1, rank),
                          size * shape.Product(i + 1, rank)});
  }
  if (loops.rank <= 1) {
    return context.Copy({y->raw_data(), y->place(), x.raw_data(), x.place(), x.bytes()});
  }
  detail::Transpose(context, Plan(loops, size), x.raw_data(), y->raw_data());
}

// Memory is the limit here, so the 16-byte vectors that every CPU has are enough.
template <typename Cell>
struct Square {
  static constexpr int kEdge = 16 / sizeof(Cell);
  typedef Cell Row __attribute__((vector_size(16)));  // NOLINT(modernize-use-using)

  template <int kHalf, size_t... kLanes>
  static Row Interleave(Row a, Row b, std::index_sequence<kLanes...>) {
    return __builtin_shufflevector(a, b, (kHalf * kEdge / 2 + kLanes / 2 + kLanes % 2 * kEdge)...);
  }

  // Each round of interleaving moves one bit of the row index into the column index.
  static void Transpose(const std::byte* from, int64_t from_stride, std::byte* to,
                        int64_t to_stride) {
    constexpr auto kLanes = std::make_index_sequence<kEdge>();
    Row rows[kEdge];
#pragma GCC unroll 16
    for (int i = 0; i < kEdge; ++i) std::memcpy(&rows[i], from + i * from_stride, sizeof(Row));
#pragma GCC unroll 4
    for (int moved = 1; moved < kEdge; moved *= 2) {
      Row old[kEdge];
#pragma GCC unroll 16
      for (int i = 0; i < kEdge; ++i) old[i] = rows[i];
#pragma GCC unroll 8
      for (int i = 0; i < kEdge / 2; ++i) {
        rows[2 * i] = Interleave<0>(old[i], old[i + kEdge / 2], kLanes);
        rows[2 * i + 1] = Interleave<1>(old[i], old[i + kEdge / 2], kLanes);
      }
    }
#pragma GCC unroll 16
    for (int i = 0; i < kEdge; ++i) std::memcpy(to + i * to_stride, &rows[i], sizeof(Row));
  }
};

// Each of these transposes one matrix of the plan's size, whatever its batch.
void TransposeCells(const Transposition& tile, const std::byte* from, std::byte* to) {
  const int64_t cell = tile.cell_bytes;
  if (tile.rows >= tile.columns) {
    for (int64_t column = 0; column < tile.columns; ++column) {
      detail::CopyRows(from + column * cell, tile.from_stride,
                       {to + column * tile.to_stride, tile.rows, cell, cell});
    }
  } else {
    for (int64_t row = 0; row < tile.rows; ++row) {
      detail::CopyRows(from + row * tile.from_stride, cell,
                       {to + row * cell, tile.columns, cell, tile.to_stride});
    }
  }
}

template <typename Cell>
void TransposeSquares(const Transposition& tile, const std::byte* from, std::byte* to) {
  constexpr int64_t kEdge = Square<Cell>::kEdge;
  if (std::min(tile.rows, tile.columns) < kEdge) return TransposeCells(tile, from, to);
  const int64_t last_row = tile.rows - kEdge;
  const int64_t last_column = tile.columns - kEdge;
  const int64_t from_stride = tile.from_stride;
  const int64_t to_stride = tile.to_stride;
  // A last square that would stick out overlaps the one before it instead.
  for (int64_t j = 0; j < last_column + kEdge; j += kEdge) {
    const int64_t column = std::min(j, last_column);
    for (int64_t i = 0; i < last_row + kEdge; i += kEdge) {
      const int64_t row = std::min(i, last_row);
      Square<Cell>::Transpose(from + row * from_stride + column * sizeof(Cell), from_stride,
                              to + column * to_stride + row * sizeof(Cell), to_stride);
    }
  }
}

}  // namespace

template <typename Context>
void TransposeFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                           Tensor* y) const {
  ArgumentCheck check(context, "transpose");
  check.Input("x", x);
  Reorder(context, check, CheckAxes(check, options_.axes, x), x, "y", y);
}

template <typename Context>
void TransposeGradFunctor<Context>::operator()(const Context& context, const Tensor& dy,
                                               Tensor* dx) const {
  ArgumentCheck check(context, "transpose_grad");
  check.Input("dy", dy);
  const Shape axes = CheckAxes(check, options_.axes, dy);
  Shape inverse = axes;
  for (int i = 0; i < axes.rank(); ++i) inverse[static_cast<int>(axes[i])] = i;
  Reorder(context, check, inverse, dy, "dx", dx);
}

SCULL_INSTANTIATE_FUNCTOR(TransposeFunctor);
SCULL_INSTANTIATE_FUNCTOR(TransposeGradFunctor);

// Tiles stay in cache between their reads and their writes. A narrow matrix gets long ones.
void detail::Transpose(const CpuContext& context, const Transposition& plan, const std::byte* from,
                       std::byte* to) {
  const int64_t cell = plan.cell_bytes;
  const auto transpose = cell == 1   ? TransposeSquares<uint8_t>
                         : cell == 2 ? TransposeSquares<uint16_t>
                         : cell == 4 ? TransposeSquares<uint32_t>
                         : cell == 8 ? TransposeSquares<uint64_t>
                                     : TransposeCells;
  const int64_t edge = std::clamp<int64_t>(2048 / cell, 1, 64);
  const int64_t height = std::min(plan.rows, edge * edge / std::min(plan.columns, edge));
  const int64_t width = std::min(plan.columns, edge * edge / height);
  const int64_t down = CeilDiv(plan.rows, height);
  const int64_t tiles = down * CeilDiv(plan.columns, width);
  const int64_t cost = height * width * cell / 2;
  context.ParallelFor(plan.batch.Count() * tiles, cost, [&](int64_t begin, int64_t end) {
    Transposition tile = plan;
    for (int64_t item = begin; item < end; ++item) {
      const auto matrix = plan.batch.At(item / tiles);
      const int64_t row = item % tiles % down * height;
      const int64_t column = item % tiles / down * width;
      tile.rows = std::min(height, plan.rows - row);
      tile.columns = std::min(width, plan.columns - column);
      transpose(tile, from + matrix[kFrom] + row * plan.from_stride + column * cell,
                to + matrix[kTo] + column * plan.to_stride + row * cell);
    }
  });
}

}  // namespace scull::math
