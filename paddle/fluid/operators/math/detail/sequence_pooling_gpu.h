// Internal, for sequence_pooling.cu: the forward kernel.
//
// A thread reduces one pack of columns over at most kFanIn items. Level 0 is the rows. An item of
// the next level is the total of kFanIn items of one sequence, and exists only if the sequence has
// more. One launch fills each level, and a last one reduces what is left of every sequence. So no
// thread has more work for a long sequence, and the order of a sum depends on its length alone.
#pragma once

#include "paddle/fluid/operators/math/detail/scaled_table_gpu.h"
#include "paddle/fluid/operators/math/detail/sequence_pooling.h"
#include "paddle/fluid/operators/math/detail/sequence_runs_gpu.h"

namespace scull::math::detail {

inline constexpr int64_t kFanIn = 64;

struct PieceLevel {
  constexpr int64_t slots(int64_t rows) const { return span > 1 ? FirstPieceSlot(rows, span) : 0; }
  constexpr PieceLevel Next(int64_t rows) const {
    return {span * kFanIn, first_slot + slots(rows)};
  }

  int64_t span = 1;        // rows in an item
  int64_t first_slot = 0;  // where its items start in PoolJob::pieces
};

template <typename T>
struct PoolJob {
  Pooling pooling;
  Matrix<const T> x;
  const T* const* picked;   // if set, where each row is instead; null stands for zeros
  const ScaledRow* scaled;  // likewise, in an int8 table; T is then float
  Matrix<T> out;
  Matrix<int32_t> index;  // optional, and with it piece_index
  Matrix<gpu::Accumulator<T>> pieces;
  Matrix<int32_t> piece_index;
};

// The sum of the packs that are added, or their maximum and its rows.
template <typename A, int N, bool kMaximum>
struct PoolTotal {
  __device__ explicit PoolTotal(int64_t first_row) {
#pragma unroll
    for (int i = 0; i < N; ++i) {
      values[i] = kMaximum ? -gpu::Infinity<A>() : 0;
      rows[i] = static_cast<int32_t>(first_row);
    }
  }

  __device__ void Add(int i, A value, int32_t row) {
    if constexpr (!kMaximum) {
      values[i] += value;
    } else if (!(value <= values[i]) && !gpu::IsNan(values[i])) {
      values[i] = value;
      rows[i] = row;
    }
  }

  gpu::Pack<A, N> values;
  int32_t rows[N];
};

template <int N, typename Total>
__device__ __forceinline__ void AddScaledRows(const ScaledRow* rows, int64_t begin, int count,
                                              int64_t column, float sign, Total& total) {
#pragma unroll 4
  for (int k = 0; k < count; ++k) {
    const gpu::Pack<float, N> pack = LoadScaled<N>(rows[begin + k], column);
#pragma unroll
    for (int i = 0; i < N; ++i) total.Add(i, sign * pack[i], static_cast<int32_t>(begin + k));
  }
}

template <typename T, int N, typename Total>
__device__ __forceinline__ void AddRows(const PoolJob<T>& job, int64_t begin, int count,
                                        int64_t column, gpu::Accumulator<T> sign, Total& total) {
  if constexpr (std::is_same_v<T, float>) {
    if (job.scaled != nullptr) {
      return AddScaledRows<N>(job.scaled, begin, count, column, sign, total);
    }
  }
  constexpr int kInFlight = 8;
  for (int done = 0; done < count; done += kInFlight) {
    // A batch that is short reads its last row again, so that no load waits behind a branch.
    const T* rows[kInFlight];
#pragma unroll
    for (int k = 0; k < kInFlight; ++k) {
      const int64_t row = begin + gpu::Min()(done + k, count - 1);
      rows[k] = job.picked != nullptr ? job.picked[row] : job.x[row];
    }
    gpu::Pack<T, N> packs[kInFlight] = {};
#pragma unroll
    for (int k = 0; k < kInFlight; ++k) {
      if (rows[k] != nullptr) packs[k] = gpu::LoadPack<N>(rows[k] + column);
    }
#pragma unroll
    for (int k = 0; k < kInFlight; ++k) {
#pragma unroll
      for (int i = 0; i < N; ++i) {
        if (done + k >= count) continue;
        total.Add(i, sign * gpu::Widen(packs[k][i]), static_cast<int32_t>(begin + done + k));
      }
    }
  }
}

template <typename T, int N, typename Total>
__device__ __forceinline__ void AddPieces(const PoolJob<T>& job, int64_t first_slot, int count,
                                          int64_t column, Total& total) {
#pragma unroll 4
  for (int k = 0; k < count; ++k) {
    const auto pack = gpu::LoadPack<N>(job.pieces[first_slot + k] + column);
#pragma unroll
    for (int i = 0; i < N; ++i) {
      total.Add(i, pack[i],
                job.index.data != nullptr ? job.piece_index[first_slot + k][column + i] : 0);
    }
  }
}

// The rows that one thread reduces, and the level at which it finds them.
struct PoolTask {
  int64_t start;  // of the sequence
  int64_t begin;
  int64_t end;
  PieceLevel level;
};

// The task for a slot of the level after `from`. It has no rows if the slot is unused.
__device__ __forceinline__ PoolTask PieceTask(const RowOffsets& offsets, PieceLevel from,
                                              int64_t slot) {
  const int64_t span = from.span * kFanIn;
  const int64_t sequence = offsets.SequenceOf((slot + 1) * (span / 2) - 1);
  const int64_t start = offsets[sequence];
  const int64_t begin = start + (slot - FirstPieceSlot(start, span)) * span;
  if (offsets.Length(sequence) <= span) return {};
  return {start, begin, gpu::Min()(begin + span, offsets[sequence + 1]), from};
}

__device__ __forceinline__ PoolTask SequenceTask(const Pooling& pooling, int64_t sequence) {
  const RowOffsets& offsets = pooling.offsets;
  PoolTask task = {offsets[sequence], offsets[sequence], offsets[sequence + 1], {}};
  if (pooling.takes_one_row() && task.begin < task.end) {
    task.begin = pooling.OneRow(sequence);
    task.end = task.begin + 1;
  }
  while (task.end - task.begin > task.level.span * kFanIn) {
    task.level = task.level.Next(offsets.rows);
  }
  return task;
}

// Fills the level after `from`, or if `last` the output. A minimum is the negated maximum of the
// negated rows.
template <typename T, int N, bool kExtreme>
__global__ void __launch_bounds__(gpu::kElementwiseThreads, kFewBlocks)
    PoolLevel(PoolJob<T> job, PieceLevel from, bool last) {
  using A = gpu::Accumulator<T>;
  const Pooling& pooling = job.pooling;
  const PieceLevel to = from.Next(pooling.offsets.rows);
  const int64_t items = last ? pooling.offsets.sequences : to.slots(pooling.offsets.rows);
  const int64_t packs = job.out.columns / N;
  const A sign = kExtreme && pooling.type == SequencePoolType::kMin ? -1 : 1;
  for (const int64_t at : gpu::GridStride(items * packs)) {
    const int64_t item = at / packs;
    const int64_t column = (at - item * packs) * N;
    const PoolTask task =
        last ? SequenceTask(pooling, item) : PieceTask(pooling.offsets, from, item);
    const int64_t length = task.end - task.begin;
    if (!last && length <= 0) continue;

    PoolTotal<A, N, kExtreme> total(length > 0 ? task.begin : -1);
    if (const int64_t span = task.level.span; span == 1) {
      AddRows<T, N>(job, task.begin, static_cast<int>(length), column, sign, total);
    } else {
      const int64_t slot = FirstPieceSlot(task.start, span) + (task.begin - task.start) / span;
      AddPieces<T, N>(job, task.level.first_slot + slot, static_cast<int>(CeilDiv(length, span)),
                      column, total);
    }

    if (last) {
      const A divisor = sign * pooling.Divisor<A>(length);
      gpu::Pack<T, N> result;
#pragma unroll
      for (int i = 0; i < N; ++i) {
        result[i] = gpu::Narrow<T>(length > 0 ? total.values[i] / divisor
                                              : static_cast<A>(pooling.pad_value));
      }
      gpu::StorePack(job.out[item] + column, result);
    } else {
      gpu::StorePack(job.pieces[to.first_slot + item] + column, total.values);
    }
    if (kExtreme && job.index.data != nullptr) {
      int32_t* const index = last ? job.index[item] : job.piece_index[to.first_slot + item];
#pragma unroll
      for (int i = 0; i < N; ++i) index[column + i] = total.rows[i];
    }
  }
}

}  // namespace scull::math::detail
