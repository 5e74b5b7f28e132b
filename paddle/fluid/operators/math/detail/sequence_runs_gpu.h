// Internal, for .cu files: kernels that visit each row of a batch and need to know its sequence.
#pragma once

#include "paddle/fluid/operators/math/detail/sequence_runs.h"
#include "paddle/fluid/platform/gpu/device.h"

namespace scull::math::detail {

// A thread takes one pack of this many neighbouring rows, which then share a search.
inline constexpr int64_t kRunRows = 8;

// For the launch bounds of kernels that keep many loads in flight. Left to itself, ptxas spills
// their registers to fit more blocks on a multiprocessor.
inline constexpr int kFewBlocks = 2;

// What to give LaunchElementwise.
constexpr int64_t RunThreads(const RowOffsets& offsets, int64_t packs) {
  return CeilDiv(offsets.rows, kRunRows) * packs;
}

// The grid calls `body(sequence, first, last, pack)` on runs of rows that one sequence holds.
template <typename Body>
__device__ __forceinline__ void ForEachRunAndPack(const RowOffsets& offsets, int64_t packs,
                                                  const Body& body) {
  for (const int64_t at : gpu::GridStride(RunThreads(offsets, packs))) {
    int64_t row = at / packs * kRunRows;
    const int64_t end = gpu::Min()(row + kRunRows, offsets.rows);
    for (int64_t sequence = -1; row < end;) {
      ++sequence;
      if (offsets[sequence + 1] <= row) sequence = offsets.SequenceOf(row);
      const int64_t last = gpu::Min()(offsets[sequence + 1], end);
      body(sequence, row, last, at % packs);
      row = last;
    }
  }
}

// Calls `visit.template operator()<T>()` for a floating-point type.
template <typename Visitor>
void VisitGpuFloat(DataType type, const Visitor& visit) {
  VisitType<float, double, gpu::Half, gpu::BFloat16>(type, visit);
}

// Whether the rows of all these matrices consist of whole, aligned packs of N.
template <int N, typename... Matrices>
bool RowsArePacks(const Matrices&... matrices) {
  return ((matrices.columns % N == 0 && gpu::CanPack<N>(matrices.data, matrices.stride)) && ...);
}

}  // namespace scull::math::detail
