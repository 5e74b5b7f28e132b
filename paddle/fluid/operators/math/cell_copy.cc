#include "paddle/fluid/operators/math/detail/cell_copy.h"

#include <algorithm>
#include <cstring>

#include "paddle/fluid/operators/math/detail/byte_rows.h"
#include "paddle/fluid/operators/math/detail/parallel_runs.h"

namespace scull::math::detail {
namespace {

using enum CellCopy::Array;

// Fills adjacent cells from one: a few singly, and the rest by doubling what is already there, in
// pieces that stay in the first-level cache.
void Repeat(const std::byte* from, Matrix<std::byte> to) {
  constexpr int64_t kSingles = 16;
  constexpr int64_t kLongestPiece = 8192;
  CopyRows(from, 0, to.Rows(0, std::min(to.rows, kSingles)));
  for (int64_t done = kSingles, piece = kSingles; done < to.rows;) {
    const int64_t cells = std::min(piece, to.rows - done);
    std::memcpy(to[done], to.data, cells * to.columns);
    done += cells;
    if (done * to.columns <= kLongestPiece) piece = done;
  }
}

}  // namespace

void CopyCells(const CpuContext& context, const CellCopy& plan, const std::byte* from,
               std::byte* to) {
  const int64_t cell = plan.cell_bytes;
  if (plan.loops.rank == 0) return context.Copy({to, Place::Cpu(), from, Place::Cpu(), cell});
  const auto& inner = plan.loops.loops[0];
  const int64_t from_stride = inner.strides[kFrom];
  const int64_t to_stride = inner.strides[kTo];
  const bool repeats = from_stride == 0 && to_stride == cell && cell < 256;
  const auto copy = [&](int64_t turn, int64_t begin, int64_t end) {
    const auto at = plan.loops.At(turn, /*first=*/1);
    const std::byte* const source = from + at[kFrom] + begin * from_stride;
    const Matrix<std::byte> cells = {to + at[kTo] + begin * to_stride, end - begin, cell,
                                     to_stride};
    if (repeats) return Repeat(source, cells);
    CopyRows(source, from_stride, cells);
  };
  ParallelForRuns(context, plan.loops.Count(/*first=*/1), inner.size, cell / 2, copy);
}

}  // namespace scull::math::detail
