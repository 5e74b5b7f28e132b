// Internal, for GPU sources: attention by square tiles, with a running maximum and sum.
//
// A block takes a tile of one head's queries and output channels. Each of its 16 x 16 threads keeps
// N x N scores and N x N outputs in registers, where N values make one access to shared memory.
#pragma once

#include <limits>

#include "paddle/fluid/operators/math/detail/bert_encoder_functor.h"
#include "paddle/fluid/operators/math/detail/gpu_numbers.h"

namespace scull::math::detail {

inline constexpr int kAttentionSide = 16;

template <typename T>
class AttentionTile {
 public:
  using Real = gpu::Accumulator<T>;
  static constexpr int N = gpu::kPackSize<Real>;
  static constexpr int kSize = kAttentionSide * N;
  static constexpr int kPitch = kSize + N;  // spreads a column over the banks
  static constexpr int64_t kSharedBytes = sizeof(Real) * 3 * kSize * kPitch;

  __device__ __forceinline__ AttentionTile(const Head<T>& head, int64_t query, int64_t channel)
      : head_(head), query_(query), channel_(channel) {
#pragma unroll
    for (int i = 0; i < N; ++i) max_[i] = kLowest;
  }

  __device__ __forceinline__ void Absorb(int64_t key, Real alpha) {
    const int64_t head_size = head_.q.columns;
    Values scores[N] = {};
    for (int64_t c = 0; c < head_size; c += kSize) {
      __syncthreads();
      if (key == 0 || head_size > kSize) Stage(head_.q, query_, c, Queries());
      Stage(head_.k, key, c, Keys());
      __syncthreads();
      if (HasQueries()) AddScores(UpToTile(head_size - c), scores);
    }
    if (HasQueries()) StoreWeights(key, alpha, scores);
    __syncthreads();
    Stage(head_.v, key, channel_, Keys());
    __syncthreads();
    if (HasQueries()) AddValues(UpToTile(head_.q.rows - key));
  }

  __device__ __forceinline__ void Finish() const {
    const int64_t channel = channel_ + threadIdx.x * N;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      const Real sum = gpu::WarpReduce(sum_[i], gpu::Sum(), kAttentionSide);
      if (query_ + Row(i) >= head_.q.rows || channel >= head_.q.columns) continue;
      const Real norm = sum == 0 ? 0 : 1 / sum;
      gpu::Pack<T, N> out;
#pragma unroll
      for (int j = 0; j < N; ++j) out[j] = gpu::Narrow<T>(out_[i][j] * norm);
      StoreUpTo(head_.out[query_ + Row(i)] + channel, head_.q.columns - channel, out);
    }
  }

 private:
  using Values = gpu::Pack<Real, N>;
  // Not -infinity, so that score - max is -infinity for a masked key even if all are.
  static constexpr Real kLowest = std::numeric_limits<Real>::lowest();

  // The shared tiles. That of the keys holds the values in turn.
  __device__ static Real* Queries() { return gpu::DynamicShared<Real>(); }
  __device__ static Real* Keys() { return Queries() + kSize * kPitch; }
  __device__ static Real* Weights() { return Keys() + kSize * kPitch; }

  // This thread's queries and keys within the tile.
  __device__ static int Row(int i) { return static_cast<int>(threadIdx.y) * N + i; }
  __device__ static int Key(int j) { return static_cast<int>(threadIdx.x) + j * kAttentionSide; }
  __device__ bool HasQueries() const { return query_ + Row(0) < head_.q.rows; }
  __device__ static int UpToTile(int64_t count) {
    return count < kSize ? static_cast<int>(count) : kSize;
  }

  // Copies the tile whose corner is at (row, column), with zeros past the edges.
  __device__ __forceinline__ static void Stage(Matrix<const T> from, int64_t row, int64_t column,
                                               Real* tile) {
    const int c = static_cast<int>(threadIdx.x) * N;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      Values values = {};
      if (row + Row(i) < from.rows && column + c < from.columns) {
        Accumulate(values, LoadUpTo<N>(from[row + Row(i)] + column + c, from.columns - column - c));
      }
      gpu::StorePack(&tile[Row(i) * kPitch + c], values);
    }
  }

  __device__ __forceinline__ static void AddScores(int channels, Values (&scores)[N]) {
    for (int c = 0; c < channels; c += N) {
      Values k[N];
#pragma unroll
      for (int j = 0; j < N; ++j) k[j] = gpu::LoadPack<N>(&Keys()[Key(j) * kPitch + c]);
#pragma unroll
      for (int i = 0; i < N; ++i) {
        const Values q = gpu::LoadPack<N>(&Queries()[Row(i) * kPitch + c]);
#pragma unroll
        for (int j = 0; j < N * N; ++j) scores[i][j % N] += q[j / N] * k[j % N][j / N];
      }
    }
  }

  // Stores e^(score - max) under the new maximum, and brings the sums so far under it too.
  __device__ __forceinline__ void StoreWeights(int64_t key, Real alpha, Values (&scores)[N]) {
    const int64_t length = head_.q.rows;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      const bool biased = head_.bias.data != nullptr && query_ + Row(i) < length;
      Real max = max_[i];
#pragma unroll
      for (int j = 0; j < N; ++j) {
        Real score = -gpu::Infinity<Real>();
        if (key + Key(j) < length) {
          score = alpha * scores[i][j];
          if (biased) score += gpu::Widen(head_.bias[query_ + Row(i)][key + Key(j)]);
        }
        scores[i][j] = score;
        max = gpu::Max()(max, score);
      }
      max = gpu::WarpReduce(max, gpu::Max(), kAttentionSide);
      const Real decay = gpu::Exp(max_[i] - max);
      max_[i] = max;
      sum_[i] *= decay;
#pragma unroll
      for (int j = 0; j < N; ++j) {
        const Real weight = gpu::Exp(scores[i][j] - max);
        Weights()[Row(i) * kPitch + Key(j)] = weight;
        sum_[i] += weight;
        out_[i][j] *= decay;
      }
    }
  }

  __device__ __forceinline__ void AddValues(int keys) {
    for (int key = 0; key < keys; key += N) {
      Values v[N];
#pragma unroll
      for (int j = 0; j < N; ++j) {
        v[j] = gpu::LoadPack<N>(&Keys()[(key + j) * kPitch + threadIdx.x * N]);
      }
#pragma unroll
      for (int i = 0; i < N; ++i) {
        const Values weights = gpu::LoadPack<N>(&Weights()[Row(i) * kPitch + key]);
#pragma unroll
        for (int j = 0; j < N * N; ++j) out_[i][j % N] += weights[j / N] * v[j / N][j % N];
      }
    }
  }

  const Head<T>& head_;
  int64_t query_;
  int64_t channel_;
  Values max_;
  Values sum_ = {};  // over this thread's keys
  Values out_[N] = {};
};

}  // namespace scull::math::detail
