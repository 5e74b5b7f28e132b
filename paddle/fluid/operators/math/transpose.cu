#include <algorithm>
#include <bit>

#include "paddle/fluid/operators/math/detail/cell_copy.h"
#include "paddle/fluid/operators/math/detail/gpu_words.h"
#include "paddle/fluid/operators/math/detail/transpose.h"

namespace scull::math::detail {
namespace {

constexpr int kThreads = 256;
constexpr int kTileBits = 11;
constexpr int kTileCells = 1 << kTileBits;

// A tile is 2^width_bits cells wide, and as high as that leaves.
struct Tiling {
  int width_bits;
  int64_t down;
  int64_t across;
};

// 64 rows of 32 cells, or longer for a matrix that is narrower than that either way.
Tiling ChooseTiling(const Transposition& plan) {
  const auto bits = [](int64_t size) {
    return static_cast<int>(std::bit_width(static_cast<uint64_t>(size - 1)));
  };
  const int width_bits = std::min(bits(plan.columns), std::max(5, kTileBits - bits(plan.rows)));
  return {width_bits, CeilDiv(plan.rows, kTileCells >> width_bits),
          CeilDiv(plan.columns, 1 << width_bits)};
}

// A gap after every 32 cells spreads a column over the banks of shared memory.
constexpr int Slot(int cell) { return cell + (cell >> 5); }

// A block reads a tile along its rows and writes it along its columns, so both are coalesced.
template <typename Cell>
__global__ void __launch_bounds__(kThreads)
    TransposeTiles(Transposition plan, Tiling tiling, const std::byte* from, std::byte* to) {
  __shared__ Cell tile[Slot(kTileCells)];
  const int height_bits = kTileBits - tiling.width_bits;
  const int64_t band = blockIdx.x / tiling.across;
  const auto matrix = plan.batch.At(band / tiling.down);
  const int64_t top = band % tiling.down << height_bits;
  const int64_t left = blockIdx.x % tiling.across << tiling.width_bits;
  const auto rows = static_cast<int>(gpu::Min()(plan.rows - top, int64_t{kTileCells}));
  const auto columns = static_cast<int>(gpu::Min()(plan.columns - left, int64_t{kTileCells}));
  from += matrix[Transposition::kFrom] + top * plan.from_stride + left * sizeof(Cell);
  to += matrix[Transposition::kTo] + left * plan.to_stride + top * sizeof(Cell);

  Cell loaded[kTileCells / kThreads] = {};
#pragma unroll
  for (int k = 0; k < kTileCells / kThreads; ++k) {
    const int i = k * kThreads + threadIdx.x;
    const int row = i >> tiling.width_bits;
    const int column = i - (row << tiling.width_bits);
    if (row < rows && column < columns) {
      loaded[k] = reinterpret_cast<const Cell*>(from + row * plan.from_stride)[column];
    }
  }
#pragma unroll
  for (int k = 0; k < kTileCells / kThreads; ++k) {
    tile[Slot(k * kThreads + threadIdx.x)] = loaded[k];
  }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < kTileCells / kThreads; ++k) {
    const int i = k * kThreads + threadIdx.x;
    const int column = i >> height_bits;
    const int row = i - (column << height_bits);
    if (row < rows && column < columns) {
      reinterpret_cast<Cell*>(to + column * plan.to_stride)[row] =
          tile[Slot((row << tiling.width_bits) + column)];
    }
  }
}

CellCopy AsCellCopy(const Transposition& plan) {
  CellCopy copy = {plan.cell_bytes};
  copy.loops.Wrap(plan.rows, {plan.from_stride, plan.cell_bytes});
  copy.loops.Wrap(plan.columns, {plan.cell_bytes, plan.to_stride});
  for (const auto& loop : plan.batch.loops) copy.loops.Wrap(loop.size, loop.strides);
  return copy;
}

}  // namespace

void Transpose(const GpuContext& context, const Transposition& plan, const std::byte* from,
               std::byte* to) {
  const int64_t word = WordBytes(from, to, plan.cell_bytes);
  // Wide cells are coalesced as they are, and small matrices stay in cache.
  if (word != plan.cell_bytes || plan.rows * plan.columns < kThreads) {
    return CopyCells(context, AsCellCopy(plan), from, to);
  }
  const Tiling tiling = ChooseTiling(plan);
  VisitWord(word, [&]<typename Word>() {
    gpu::Launch(context, TransposeTiles<Word>, plan.batch.Count() * tiling.down * tiling.across,
                kThreads, 0, plan, tiling, from, to);
  });
}

}  // namespace scull::math::detail
