// Internal: the GPU kernels of softmax and of its gradient.
#pragma once

#include <algorithm>

#include "paddle/fluid/operators/math/detail/block_row_reduce.h"
#include "paddle/fluid/operators/math/detail/softmax_fragment.h"

namespace scull::math::detail {

// One thread's share of a line, which `threads` threads take in turns, pack by pack. A line that
// fits into one fragment for each is read once and stays in registers.
template <typename Fragment>
class LineShare {
 public:
  using Stats = typename Fragment::Stats;
  using Arrays = SoftmaxArrays<typename Fragment::Element>;

  // The line is `length` elements that lie `stride` apart from `first` on.
  __device__ LineShare(bool log, const Arrays& arrays, int64_t first, int64_t length,
                       int64_t stride, int thread, int threads)
      : log_(log),
        arrays_(arrays),
        stride_(stride),
        step_(threads * Fragment::kPack),
        first_(first + thread * Fragment::kPack * stride),
        length_(length - thread * Fragment::kPack) {}

  // Reads the share from front to back.
  __device__ __forceinline__ Stats Scan() {
    Stats stats = Read();
    while (at_ + span() < length_) {
      at_ += span();
      stats.Add(Read());
    }
    return stats;
  }

  // Leaves things as Scan does, for a line whose statistics are known.
  __device__ __forceinline__ void SkipToEnd() {
    while (at_ + span() < length_) at_ += span();
    Read();
  }

  // Goes from back to front: the last fragment is still in registers, and its neighbours in cache.
  __device__ __forceinline__ void Write(const Stats& line) {
    while (true) {
      fragment_.Store(log_, arrays_, place(), line);
      if (at_ == 0) return;
      at_ -= span();
      Read();
    }
  }

 private:
  __device__ int span() const { return step_ * Fragment::kPacks; }

  __device__ FragmentPlace place() const {
    const int64_t remaining = length_ - at_;
    return {first_ + at_ * stride_, step_ * stride_, step_,
            remaining < span() ? static_cast<int>(remaining) : span()};
  }

  __device__ __forceinline__ Stats Read() {
    fragment_.Load(arrays_, place());
    return fragment_.Measure(log_, place());
  }

  const bool log_;
  const Arrays arrays_;
  const int64_t stride_;
  const int step_;
  const int64_t first_;
  const int64_t length_;
  int64_t at_ = 0;
  Fragment fragment_;
};

struct AlongX {
  template <typename T, typename Op>
  __device__ T operator()(T value, T identity, Op op) const {
    return BlockRowReduce(value, identity, op);
  }
};

inline constexpr int kMaxColumnThreads = 512;

// blockDim.y is a power of two.
struct AlongY {
  template <typename T, typename Op>
  __device__ T operator()(T value, T /*identity*/, Op op) const {
    if (blockDim.y == 1) return value;
    __shared__ T values[kMaxColumnThreads];
    const int self = gpu::ThreadInBlock();
    values[self] = value;
    __syncthreads();
    for (unsigned half = blockDim.y / 2; half > 0; half /= 2) {
      if (threadIdx.y < half) values[self] = op(values[self], values[self + half * blockDim.x]);
      __syncthreads();
    }
    value = values[threadIdx.x];
    __syncthreads();
    return value;
  }
};

// Doubles need more registers than each thread of the largest block can have.
template <typename Fragment>
inline constexpr int kMaxRowThreads = sizeof(typename Fragment::Real) == 8 ? 512 : 1024;

// Blocks that share a row need two launches, and meet in the statistics of its slices.
enum class RowPhase { kWhole, kMeasureSlices, kWriteSlices };

// blockDim.x threads, from one lane to a whole block, take slice blockIdx.y of a row.
template <typename Fragment>
__global__ void __launch_bounds__(kMaxRowThreads<Fragment>, 1)
    SoftmaxRows(bool log, SoftmaxArrays<typename Fragment::Element> arrays, SoftmaxLines lines,
                int64_t slice_length, RowPhase phase, typename Fragment::Stats* of_slices) {
  using Stats = typename Fragment::Stats;
  const int64_t begin = blockIdx.y * slice_length;
  const int64_t length = std::min(slice_length, lines.length - begin);
  const int64_t rows_in_block = blockDim.y;
  for (int64_t first = blockIdx.x * rows_in_block; first < lines.outer;
       first += gridDim.x * rows_in_block) {
    const int64_t row = first + threadIdx.y;
    LineShare<Fragment> share(log, arrays, row * lines.length + begin,
                              row < lines.outer ? length : 0, 1, threadIdx.x, blockDim.x);
    Stats stats = Stats::None();
    if (phase == RowPhase::kWriteSlices) {
      share.SkipToEnd();
      if (threadIdx.x < gridDim.y) stats = of_slices[row * gridDim.y + threadIdx.x];
    } else {
      stats = share.Scan();
    }
    stats = stats.Total(AlongX());
    if (phase != RowPhase::kMeasureSlices) {
      share.Write(stats);
    } else if (threadIdx.x == 0) {
      of_slices[row * gridDim.y + blockIdx.y] = stats;
    }
  }
}

// For inner > 1. Neighbours in x take neighbouring lines, so their accesses coalesce; neighbours in
// y share a line.
template <typename Fragment>
__global__ void __launch_bounds__(kMaxColumnThreads, 1)
    SoftmaxColumns(bool log, SoftmaxArrays<typename Fragment::Element> arrays, SoftmaxLines lines) {
  const int64_t count = lines.outer * lines.inner;
  const int64_t lines_in_block = blockDim.x;
  for (int64_t first = blockIdx.x * lines_in_block; first < count;
       first += gridDim.x * lines_in_block) {
    const int64_t line = first + threadIdx.x;
    LineShare<Fragment> share(
        log, arrays, line + line / lines.inner * (lines.length - 1) * lines.inner,
        line < count ? lines.length : 0, lines.inner, threadIdx.y, blockDim.y);
    share.Write(share.Scan().Total(AlongY()));
  }
}

}  // namespace scull::math::detail
