#include <algorithm>
#include <bit>

#include "paddle/fluid/operators/math/detail/byte_rows.h"
#include "paddle/fluid/operators/math/detail/embedding.h"
#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/gpu_words.h"
#include "paddle/fluid/operators/math/detail/scaled_table_gpu.h"
#include "paddle/fluid/platform/gpu/device_primitives.h"

namespace scull::math::detail {
namespace {

// Ids of either type, checked as they are read.
struct Ids {
  // The table row of position i, or `rows` if it has none.
  __device__ int64_t operator[](int64_t i) const {
    const int64_t id =
        wide ? static_cast<const int64_t*>(data)[i] : static_cast<const int32_t*>(data)[i];
    if (IsPadding(id, padding_idx)) return rows;
    if (id >= 0 && id < rows) return id;
    faults.Report(id, i, rows);
    return rows;
  }

  const void* data;
  bool wide;
  int64_t rows;
  int64_t padding_idx;
  gpu::FaultSink faults;
};

Ids ReadIds(const GpuContext& context, const Tensor& ids, int64_t rows, int64_t padding_idx,
            const char* message = kBadIdMessage) {
  return {ids.raw_data(), ids.dtype() == DataType::kInt64, rows, padding_idx,
          context.Faults(message)};
}

template <typename Word>
__global__ void __launch_bounds__(kMoveThreads)
    GatherRows(Ids ids, Matrix<const std::byte> table, Matrix<std::byte> out, int64_t words) {
  MoveWords<Word>(blockIdx.x, out.rows * words, [&](int64_t i) {
    const int64_t position = i / words;
    const int64_t column = (i - position * words) * sizeof(Word);
    const int64_t row = ids[position];
    if (column >= out.columns) return WordMove();
    return WordMove{row < table.rows ? table[row] + column : nullptr, out[position] + column};
  });
}

// A thread writes one pack of a row.
__global__ void ExpandRows(Ids ids, ScaledTable table, Matrix<float> out, int64_t packs) {
  constexpr int N = gpu::kPackSize<float>;
  for (const int64_t i : gpu::GridStride(out.rows * packs)) {
    const int64_t position = i / packs;
    const int64_t column = (i - position * packs) * N;
    const int64_t row = ids[position];
    const int64_t left = out.columns - column;
    StoreUpTo(out[position] + column, left,
              LoadScaled<N>(row < table.rows ? table[row] : ScaledRow(), column, left));
  }
}

template <typename Word>
__global__ void __launch_bounds__(kMoveThreads) Clear(Matrix<std::byte> rows) {
  const int64_t words = rows.columns / sizeof(Word);
  MoveWords<Word>(blockIdx.x, rows.rows * words, [&](int64_t i) {
    return WordMove{.to = rows[i / words] + i % words * sizeof(Word)};
  });
}

__global__ void ListIds(Ids ids, int64_t count, int64_t* keys, int64_t* positions) {
  for (int64_t i : gpu::GridStride(count)) {
    keys[i] = ids[i];
    positions[i] = i;
  }
}

// Rows to add up, sorted by the table row that they go to. Keys past the table are dropped.
template <typename T>
struct Terms {
  Matrix<T> values;
  int64_t* keys;
  const int64_t* positions;  // in `values`; null if those are in order already
};

constexpr int kChunk = 32;
constexpr int kLoadsInFlight = 8;
constexpr int kChunkThreads = 128;

// A thread adds up one pack of columns over a chunk of terms, so that the work is even however the
// ids are spread. A run of equal keys inside the chunk is complete. The first and the last may go
// on in a neighbour: they become two terms of `rest`, unless this is the only chunk.
template <typename T, typename Out>
__global__ void __launch_bounds__(kChunkThreads)
    SumChunks(Terms<const T> terms, Terms<gpu::Accumulator<T>> rest, Matrix<Out> dtable) {
  constexpr int N = gpu::kPackSize<T>;
  using Sums = gpu::Pack<gpu::Accumulator<T>, N>;
  const int64_t packs = CeilDiv(dtable.columns, N);
  const int64_t item = int64_t{blockIdx.x} * kChunkThreads + threadIdx.x;
  const int64_t chunk = item / packs;
  const int64_t column = (item - chunk * packs) * N;
  const int64_t width = dtable.columns - column;
  const int64_t begin = chunk * kChunk;
  if (begin >= terms.values.rows) return;
  const int64_t end = gpu::Min()(begin + kChunk, terms.values.rows);
  const int64_t first_key = terms.keys[begin];
  const int64_t last_key = terms.keys[end - 1];

  const auto pass_on = [&](int64_t slot, int64_t key, const Sums& sums) {
    if (column == 0) rest.keys[slot] = key;
    StoreUpTo(rest.values[slot] + column, width, sums);
  };
  const auto finish_run = [&](int64_t key, const Sums& sums) {
    if (rest.keys != nullptr && (key == first_key || key == last_key)) {
      pass_on(2 * chunk + (key == last_key), key, sums);
    } else if (key < dtable.rows) {
      gpu::Pack<Out, N> result;
#pragma unroll
      for (int k = 0; k < N; ++k) result[k] = gpu::Narrow<Out>(sums[k]);
      StoreUpTo(dtable[key] + column, width, result);
    }
  };

  Sums sums = {};
  int64_t key = first_key;
  if (rest.keys != nullptr && first_key == last_key) pass_on(2 * chunk, key, sums);
  for (int64_t i = begin; i < end; i += kLoadsInFlight) {
    gpu::Pack<T, N> loaded[kLoadsInFlight];
    int64_t rows[kLoadsInFlight];
#pragma unroll
    for (int k = 0; k < kLoadsInFlight; ++k) {
      rows[k] = gpu::Min()(i + k, end - 1);
      if (terms.positions != nullptr) rows[k] = terms.positions[rows[k]];
    }
#pragma unroll
    for (int k = 0; k < kLoadsInFlight; ++k) {
      loaded[k] = LoadUpTo<N>(terms.values[rows[k]] + column, width);
    }
#pragma unroll
    for (int k = 0; k < kLoadsInFlight; ++k) {
      if (i + k >= end) break;
      if (const int64_t next = terms.keys[i + k]; next != key) {
        finish_run(key, sums);
        key = next;
        sums = {};
      }
      Accumulate(sums, loaded[k]);
    }
  }
  finish_run(key, sums);
}

template <typename To, typename From>
Matrix<To> As(Matrix<From> matrix) {
  return {reinterpret_cast<To*>(matrix.data), matrix.rows, matrix.columns, matrix.stride};
}

// Each launch leaves a sixteenth of the terms for the next.
template <typename T, typename Out>
void SumTerms(const GpuContext& context, Terms<const T> terms, Matrix<Out> dtable,
              Scratch& scratch) {
  using Sum = gpu::Accumulator<T>;
  const int64_t chunks = CeilDiv(terms.values.rows, kChunk);
  Terms<Sum> rest{};
  if (chunks > 1) {
    const int64_t stride = RoundUp(dtable.columns, gpu::kPackSize<T>);
    rest.values = {scratch.Take<Sum>(2 * chunks * stride), 2 * chunks, dtable.columns, stride};
    rest.keys = scratch.Take<int64_t>(2 * chunks);
  }
  const int64_t items = chunks * CeilDiv(dtable.columns, gpu::kPackSize<T>);
  gpu::Launch(context, SumChunks<T, Out>, CeilDiv(items, kChunkThreads), kChunkThreads, 0, terms,
              rest, dtable);
  if (chunks > 1) SumTerms<Sum>(context, {rest.values, rest.keys, nullptr}, dtable, scratch);
}

}  // namespace

void LookUp(const GpuContext& context, int64_t padding_idx, const Tensor& table, const Tensor& ids,
            Tensor* out) {
  const Matrix<const std::byte> from = ByteRows(table);
  const Matrix<std::byte> to = ByteRows(out);
  const int64_t word = WordBytes(from.data, from.stride, to.data, to.stride, to.columns);
  const int64_t words = std::max<int64_t>(to.columns / word, 1);  // every id is checked
  VisitWord(word, [&]<typename Word>() {
    gpu::Launch(context, GatherRows<Word>, MoveBlocks(to.rows * words), kMoveThreads, 0,
                ReadIds(context, ids, from.rows, padding_idx), from, to, words);
  });
}

void LookUp(const GpuContext& context, int64_t padding_idx, const ScaledTable& table,
            const Tensor& ids, Tensor* out) {
  const Matrix<float> to = out->matrix<float>();
  const int64_t packs = std::max<int64_t>(CeilDiv(to.columns, gpu::kPackSize<float>), 1);
  gpu::LaunchElementwise(context, ExpandRows, to.rows * packs,
                         ReadIds(context, ids, table.rows, padding_idx), table, to, packs);
}

void SumById(const GpuContext& context, int64_t padding_idx, const Tensor& ids, const Tensor& dout,
             Tensor* dtable) {
  const Matrix<std::byte> bytes = ByteRows(dtable);
  const int64_t word = WordBytes(bytes.data, bytes.stride, bytes.columns);
  VisitWord(word, [&]<typename Word>() {
    gpu::Launch(context, Clear<Word>, MoveBlocks(dtable->bytes() / word), kMoveThreads, 0, bytes);
  });
  if (ids.numel() == 0) return;
  Scratch scratch(context);
  SumGroups(context, SortIds(context, ids, bytes.rows, padding_idx, kBadIdMessage, scratch), dout,
            dtable);
}

SortedIds SortIds(const GpuContext& context, const Tensor& ids, int64_t rows, int64_t padding_idx,
                  const char* message, Scratch& scratch) {
  const int64_t count = ids.numel();
  int64_t* const keys = scratch.Take<int64_t>(count);
  int64_t* const positions = scratch.Take<int64_t>(count);
  int64_t* const sorted_keys = scratch.Take<int64_t>(count);
  int64_t* const sorted_positions = scratch.Take<int64_t>(count);
  gpu::LaunchElementwise(context, ListIds, count, ReadIds(context, ids, rows, padding_idx, message),
                         count, keys, positions);
  gpu::SortPairs(context, scratch, keys, positions, count, sorted_keys, sorted_positions,
                 static_cast<int>(std::bit_width(static_cast<uint64_t>(rows))));
  return {sorted_keys, sorted_positions};
}

void SumGroups(const GpuContext& context, SortedIds groups, const Tensor& terms, Tensor* sums) {
  Scratch scratch(context);
  VisitGpuNumber(terms.dtype(), [&]<typename T>() {
    using W = Wrapping<T>;
    SumTerms<W>(context, {As<const W>(terms.matrix<T>()), groups.keys, groups.positions},
                As<W>(sums->matrix<T>()), scratch);
  });
}

}  // namespace scull::math::detail
