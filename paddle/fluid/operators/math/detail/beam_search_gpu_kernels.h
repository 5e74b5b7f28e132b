// Internal: the GPU kernels of beam_search, a top-k in two stages. Warps list the best candidates
// of each slice of a row; then a block merges the lists of each source.
#pragma once

#include "paddle/fluid/operators/math/detail/beam_search.h"
#include "paddle/fluid/operators/math/detail/block_row_reduce.h"
#include "paddle/fluid/operators/math/detail/lane_scores_gpu.h"

namespace scull::math::detail {

inline constexpr int kBeamThreads = 256;  // at most

// It ranks below every candidate, and ends a list that is not full.
template <typename Score>
__device__ BeamCandidate<Score> NoCandidate() {
  return {-gpu::Infinity<Score>(), -1, 0};
}

// One list in rank order for each slice of each prefix.
template <typename Score>
struct SliceLists {
  __device__ BeamCandidate<Score>* operator[](int64_t list) const { return items + list * length; }

  BeamCandidate<Score>* items;
  int64_t slices;  // of one prefix
  int64_t length;
};

// The kItems candidates of a slice that one lane holds in registers.
template <typename T, int kItems, int kPack>
class LaneCandidates {
 public:
  using Score = gpu::Accumulator<T>;

  __device__ __forceinline__ LaneCandidates(const BeamStep<T>& step, int32_t prefix, int64_t slice)
      : prefix_(prefix), first_(slice * kItems * gpu::WarpSize() + gpu::Lane() * kPack) {
    if (step.Finished(prefix)) {
      items_.scores[0] = step.PreScore(prefix);
      items_.left = first_ == 0;
      return;
    }
    gpu::Pack<T, kPack> packs[kItems / kPack] = {};
#pragma unroll
    for (int i = 0; i < kItems; i += kPack) {
      if (Column(i) >= step.scores.columns) continue;
      packs[i / kPack] = gpu::LoadPack<kPack>(step.scores[prefix] + Column(i));
      items_.left |= ((1u << kPack) - 1) << i;
    }
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      items_.scores[i] = step.ScoreOf(prefix, packs[i / kPack][i % kPack]);
    }
  }

  // Removes the best one that is left.
  __device__ __forceinline__ BeamCandidate<Score> Pop() {
    if (items_.left == 0) return NoCandidate<Score>();
    const auto [score, best] = items_.Pop();
    return {score, prefix_, static_cast<int32_t>(Column(best))};
  }

 private:
  __device__ int64_t Column(int item) const {
    return first_ + item / kPack * kPack * gpu::WarpSize() + item % kPack;
  }

  int32_t prefix_;
  int64_t first_;
  LaneScores<Score, kItems> items_;
};

template <typename T, int kItems, int kPack>
__global__ void __launch_bounds__(kBeamThreads)
    ListSlices(BeamStep<T> step, SliceLists<gpu::Accumulator<T>> lists) {
  const int64_t warps = blockDim.x / gpu::WarpSize();
  for (int64_t list = blockIdx.x * warps + gpu::WarpInBlock();
       list < step.scores.rows * lists.slices; list += gridDim.x * warps) {
    LaneCandidates<T, kItems, kPack> candidates(step, static_cast<int32_t>(list / lists.slices),
                                                list % lists.slices);
    auto mine = candidates.Pop();
    for (int64_t place = 0; place < lists.length; ++place) {
      const auto best = gpu::WarpReduce(mine, HigherRank());
      if (gpu::Lane() == 0) lists[list][place] = best;
      if (best.prefix < 0) break;
      if (!best.Outranks(mine)) mine = candidates.Pop();
    }
  }
}

// Merges the lists [first, last) with a whole block. Each thread watches the heads of some.
template <typename Score>
class ListMerger {
 public:
  using Candidate = BeamCandidate<Score>;

  // `taken` has room for a count for each list.
  __device__ ListMerger(SliceLists<Score> lists, int64_t first, int64_t last, int32_t* taken)
      : lists_(lists), first_(first + threadIdx.x), last_(last), taken_(taken) {
    for (int64_t list = first_; list < last_; list += blockDim.x) taken_[list] = 0;
    FindBestHead();
  }

  __device__ Candidate Pop() {
    const Candidate best = BlockRowReduce(head_, NoCandidate<Score>(), HigherRank());
    if (best.prefix >= 0 && !best.Outranks(head_)) {
      ++taken_[list_of_head_];
      FindBestHead();
    }
    return best;
  }

 private:
  __device__ void FindBestHead() {
    head_ = NoCandidate<Score>();
    for (int64_t list = first_; list < last_; list += blockDim.x) {
      if (taken_[list] == lists_.length || !lists_[list][taken_[list]].Outranks(head_)) continue;
      head_ = lists_[list][taken_[list]];
      list_of_head_ = list;
    }
  }

  SliceLists<Score> lists_;
  int64_t first_;
  int64_t last_;
  int32_t* taken_;
  Candidate head_;
  int64_t list_of_head_ = 0;
};

// Rule 3 of beam_search.h, with a whole block.
template <typename T>
__device__ void GiveLastPlaceToLastTie(const BeamStep<T>& step,
                                       typename BeamStep<T>::Candidate* beam, int64_t size) {
  const auto last = beam[size - 1];
  int32_t tie = last.column;
  for (int64_t column = step.FirstTieColumn(beam, size) + threadIdx.x; column < step.scores.columns;
       column += blockDim.x) {
    if (step.ScoreOf(last.prefix, step.scores[last.prefix][column]) == last.score) {
      tie = static_cast<int32_t>(column);
    }
  }
  tie = BlockRowReduce(tie, 0, gpu::Max());
  if (threadIdx.x == 0) beam[size - 1].column = tie;
}

// Leaves each source's beam in rank order in its prefixes' slots, and counts each prefix's rows.
template <typename T>
__global__ void __launch_bounds__(kBeamThreads)
    MergeLists(BeamStep<T> step, SliceLists<gpu::Accumulator<T>> lists, const int64_t* sources,
               int64_t source_count, int32_t* taken, typename BeamStep<T>::Candidate* slots,
               int64_t* counts) {
  for (int64_t source = blockIdx.x; source < source_count; source += gridDim.x) {
    const int64_t first = sources[source];
    const int64_t last = sources[source + 1];
    auto* const beam = slots + first * step.slots;
    ListMerger<gpu::Accumulator<T>> merger(lists, first * lists.slices, last * lists.slices, taken);
    int64_t size = 0;
    auto next = merger.Pop();
    for (; size < step.options.beam_size && next.prefix >= 0; next = merger.Pop(), ++size) {
      if (threadIdx.x == 0) beam[size] = next;
    }
    __syncthreads();

    if (step.AllFinished(beam, size)) size = 0;
    // Any tie for the last place shows in the runner-up, so the row is seldom read again.
    if (size > 0 && next.prefix == beam[size - 1].prefix && next.score == beam[size - 1].score) {
      GiveLastPlaceToLastTie(step, beam, size);
    }
    for (int64_t prefix = first + threadIdx.x; prefix < last; prefix += blockDim.x) {
      int64_t count = 0;
      for (int64_t i = 0; i < size; ++i) count += beam[i].prefix == prefix;
      counts[prefix] = count;
    }
  }
}

template <typename T>
__global__ void __launch_bounds__(kBeamThreads)
    WriteSelection(BeamStep<T> step, const int64_t* sources, int64_t source_count,
                   const typename BeamStep<T>::Candidate* slots, const int64_t* children,
                   BeamSelection<T> selection) {
  for (int64_t source = blockIdx.x; source < source_count; source += gridDim.x) {
    const auto* const beam = slots + sources[source] * step.slots;
    const int64_t size = children[sources[source + 1]] - children[sources[source]];
    for (int64_t i = threadIdx.x; i < size; i += blockDim.x) {
      int64_t row = children[beam[i].prefix];
      for (int64_t better = 0; better < i; ++better) row += beam[better].prefix == beam[i].prefix;
      selection.Write(row, step, beam[i]);
    }
  }
}

}  // namespace scull::math::detail
