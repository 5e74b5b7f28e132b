// Internal, for .cu files: kernels that visit each row of a batch and need to know its sequence.
#pragma once

#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/sequence_runs.h"
#include "paddle/fluid/platform/gpu/device.h"

namespace scull::math::detail {

// A thread takes one pack of this many neighbouring rows, which then share a search.
inline constexpr int64_t kRunRows = 8;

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

}  // namespace scull::math::detail
